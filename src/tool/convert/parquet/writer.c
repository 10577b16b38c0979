// The numbers of fields and constants are those of parquet.thrift in apache/parquet-format.
#include "convert/parquet/writer.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/units.h"
#include "convert/parquet/encodings.h"
#include "convert/parquet/thrift.h"

#include <inttypes.h>
#include <math.h>
#include <zstd.h>

#define MAGIC "PAR1"

enum { TYPE_INT64 = 2, TYPE_DOUBLE = 5, TYPE_BYTE_ARRAY = 6, OPTIONAL = 1, CODEC_ZSTD = 6 };
enum { PLAIN = 0, RLE = 3, DELTA_BINARY_PACKED = 5, RLE_DICTIONARY = 8 };
enum { DATA_PAGE = 0, DICTIONARY_PAGE = 2 };
enum { MOST_TEXT_BYTES = 32 << 20 }; // of a row group
enum { LONGEST_BOUND = 256 };
// Packed integers gain little from the entropy coder, which a negative level leaves out.
enum { USUAL_LEVEL = 1, INTEGERS_LEVEL = -1 };
// With a power of two between columns, a row would fall into one set of the cache.
enum { COLUMN_STRIDE = PARQUET_GROUP_ROWS + 200 };

struct parquet_writer {
    FILE *file;
    struct parquet_column *columns;
    size_t column_count, rows, text_bytes, groups; // the middle two of this row group
    int64_t offset, all_rows;
    ZSTD_CCtx *zstd;
    struct bytes page, packed, least, most; // the last two are the bounds of a column
    struct thrift header, row_groups;
    uint64_t levels[PARQUET_GROUP_ROWS];
};

static void put_bytes(struct parquet_writer *writer, const void *bytes, size_t size) {
    fwrite(bytes, 1, size, writer->file);
    writer->offset += (int64_t)size;
}

struct parquet_writer *parquet_open(FILE *file, struct parquet_column *columns, size_t count) {
    struct parquet_writer *writer = memory_zeroed(1, sizeof *writer);
    writer->file = file;
    writer->columns = columns;
    writer->column_count = count;
    writer->zstd = ZSTD_createCCtx();
    uint64_t *values = memory_zeroed(count * COLUMN_STRIDE, sizeof *values);
    uint8_t *is_null = memory_zeroed(count, COLUMN_STRIDE);
    for (size_t i = 0; i < count; i++) {
        columns[i].values = values + i * COLUMN_STRIDE;
        columns[i].is_null = is_null + i * COLUMN_STRIDE;
    }
    put_bytes(writer, MAGIC, strlen(MAGIC));
    return writer;
}

static int physical_type(const struct parquet_column *column) {
    return column->type == PARQUET_TEXT   ? TYPE_BYTE_ARRAY
           : column->type == PARQUET_REAL ? TYPE_DOUBLE
                                          : TYPE_INT64;
}

// Returns its size before compression.
static int64_t put_page(struct parquet_writer *writer, int kind, size_t count, int encoding) {
    struct thrift *header = &writer->header;
    ARRAY_RESERVE(&writer->packed, ZSTD_compressBound(writer->page.count));
    size_t size = ZSTD_compressCCtx(writer->zstd, writer->packed.items, writer->packed.capacity,
                                    writer->page.items, writer->page.count,
                                    encoding == DELTA_BINARY_PACKED ? INTEGERS_LEVEL : USUAL_LEVEL);
    INVARIANT(!ZSTD_isError(size));
    header->out.count = 0;
    thrift_i32(header, 1, kind);
    thrift_i32(header, 2, (int64_t)writer->page.count);
    thrift_i32(header, 3, (int64_t)size);
    thrift_begin(header, kind == DATA_PAGE ? 5 : 7);
    thrift_i32(header, 1, (int64_t)count);
    thrift_i32(header, 2, encoding);
    if (kind == DATA_PAGE) { // of the two kinds of level
        thrift_i32(header, 3, RLE);
        thrift_i32(header, 4, RLE);
    }
    thrift_end(header);
    thrift_end(header);
    put_bytes(writer, header->out.items, header->out.count);
    put_bytes(writer, writer->packed.items, size);
    return (int64_t)(header->out.count + writer->page.count);
}

static size_t begin_sized(struct bytes *out) {
    bytes_put(out, &(uint32_t){0}, sizeof(uint32_t));
    return out->count;
}

static uint32_t end_sized(struct bytes *out, size_t start) {
    uint32_t size = (uint32_t)(out->count - start);
    memcpy(out->items + start - sizeof size, &size, sizeof size);
    return size;
}

static int compare_bytes(const uint8_t *text, size_t size, const struct bytes *other) {
    int order = size && other->count ? memcmp(text, other->items, min_u64(size, other->count)) : 0;
    return order ? order : COMPARE(size, other->count);
}

static void set_bound(struct bytes *bound, const void *bytes, size_t size) {
    bound->count = 0;
    bytes_put(bound, bytes, size);
}

static int64_t put_dictionary(struct parquet_writer *writer, const struct parquet_column *column) {
    writer->page.count = 0;
    ARRAY_EACH (entry, &column->dictionary.strings) {
        size_t start = begin_sized(&writer->page);
        text_put_valid(&writer->page, *entry);
        size_t size = end_sized(&writer->page, start);
        bool is_first = entry == column->dictionary.strings.items;
        if (is_first || compare_bytes(writer->page.items + start, size, &writer->least) < 0)
            set_bound(&writer->least, writer->page.items + start, size);
        if (is_first || compare_bytes(writer->page.items + start, size, &writer->most) > 0)
            set_bound(&writer->most, writer->page.items + start, size);
    }
    return put_page(writer, DICTIONARY_PAGE, column->dictionary.strings.count, PLAIN);
}

static void put_integers(struct parquet_writer *writer, const struct parquet_column *column) {
    struct bounds bounds = encode_deltas(&writer->page, column->values, column->count);
    set_bound(&writer->least, &bounds.least, sizeof bounds.least);
    set_bound(&writer->most, &bounds.most, sizeof bounds.most);
}

// The format wants a bound of 0 with the sign that includes the other.
static void bound_reals(struct parquet_writer *writer, const struct parquet_column *column) {
    double least = INFINITY, most = -INFINITY, value;
    for (size_t i = 0; i < column->count; i++) {
        memcpy(&value, &column->values[i], sizeof value);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    set_bound(&writer->least, &(double){least ? least : -0.0}, sizeof least);
    set_bound(&writer->most, &(double){most ? most : 0.0}, sizeof most);
}

static void put_levels(struct parquet_writer *writer, const struct parquet_column *column) {
    size_t start = begin_sized(&writer->page);
    if (column->count && column->count < writer->rows) {
        for (size_t i = 0; i < writer->rows; i++)
            writer->levels[i] = !column->is_null[i];
        encode_hybrid(&writer->page, writer->levels, writer->rows, 1);
    } else {
        bytes_put_varint(&writer->page, writer->rows << 1);
        ARRAY_PUSH(&writer->page, column->count > 0);
    }
    end_sized(&writer->page, start);
}

static int64_t put_values(struct parquet_writer *writer, const struct parquet_column *column,
                          int encoding) {
    writer->page.count = 0;
    put_levels(writer, column);
    if (encoding == RLE_DICTIONARY) {
        unsigned width = width_of((column->dictionary.strings.count - 1) | 1);
        ARRAY_PUSH(&writer->page, (uint8_t)width);
        encode_hybrid(&writer->page, column->values, column->count, width);
    } else if (encoding == DELTA_BINARY_PACKED) {
        put_integers(writer, column);
    } else {
        bound_reals(writer, column);
        bytes_put(&writer->page, column->values, column->count * sizeof *column->values);
    }
    return put_page(writer, DATA_PAGE, writer->rows, encoding);
}

static void drop_nulls(struct parquet_column *column, size_t rows) {
    bool is_uniform = memcmp(column->is_null, column->is_null + 1, rows - 1) == 0;
    size_t count = is_uniform && !*column->is_null ? rows : 0;
    for (size_t row = 0; !is_uniform && row < rows; row++)
        if (!column->is_null[row])
            column->values[count++] = column->values[row];
    column->count = count;
}

// Writes its pages, and describes them for the footer. Returns their size before compression.
static int64_t put_chunk(struct parquet_writer *writer, struct parquet_column *column) {
    struct thrift *out = &writer->row_groups;
    drop_nulls(column, writer->rows);
    int encoding = !column->count || column->type == PARQUET_REAL ? PLAIN
                   : column->type == PARQUET_TEXT                 ? RLE_DICTIONARY
                                                                  : DELTA_BINARY_PACKED;
    int64_t start = writer->offset,
            size = encoding == RLE_DICTIONARY ? put_dictionary(writer, column) : 0,
            data = writer->offset;
    size += put_values(writer, column, encoding);
    thrift_begin(out, THRIFT_ELEMENT);
    thrift_i64(out, 2, 0);
    thrift_begin(out, 3);
    thrift_i32(out, 1, physical_type(column));
    thrift_list(out, 2, THRIFT_I32, 2 + (encoding == RLE_DICTIONARY));
    thrift_i32(out, THRIFT_ELEMENT, RLE);
    thrift_i32(out, THRIFT_ELEMENT, encoding);
    if (encoding == RLE_DICTIONARY)
        thrift_i32(out, THRIFT_ELEMENT, PLAIN);
    thrift_list(out, 3, THRIFT_BINARY, 1);
    thrift_text(out, THRIFT_ELEMENT, column->name);
    thrift_i32(out, 4, CODEC_ZSTD);
    thrift_i64(out, 5, (int64_t)writer->rows);
    thrift_i64(out, 6, size);
    thrift_i64(out, 7, writer->offset - start);
    thrift_i64(out, 9, data);
    if (encoding == RLE_DICTIONARY)
        thrift_i64(out, 11, start);
    thrift_begin(out, 12);
    thrift_i64(out, 3, (int64_t)(writer->rows - column->count));
    if (column->count && max_u64(writer->least.count, writer->most.count) <= LONGEST_BOUND) {
        thrift_binary(out, 5, writer->most.items, writer->most.count);
        thrift_binary(out, 6, writer->least.items, writer->least.count);
    }
    for (int i = 0; i < 3; i++)
        thrift_end(out);
    interner_free(&column->dictionary);
    memset(column->recent_ids, 0, sizeof column->recent_ids);
    return size;
}

static void put_row_group(struct parquet_writer *writer) {
    struct thrift *out = &writer->row_groups;
    int64_t size = 0;
    thrift_list(out, 1, THRIFT_STRUCT, writer->column_count);
    for (size_t i = 0; i < writer->column_count; i++)
        size += put_chunk(writer, &writer->columns[i]);
    thrift_i64(out, 2, size);
    thrift_i64(out, 3, (int64_t)writer->rows);
    thrift_end(out);
    writer->groups++;
    writer->all_rows += (int64_t)writer->rows;
    writer->rows = writer->text_bytes = 0;
}

// Most texts come again at the same address, which spares hashing them.
uint64_t parquet_index_of(struct parquet_writer *writer, struct parquet_column *column,
                          const char *text) {
    uint32_t *id =
        &column->recent_ids[((uintptr_t)text ^ (uintptr_t)text >> 8) % PARQUET_RECENT_TEXTS];
    if (!*id || strcmp(interner_text(&column->dictionary, *id), text) != 0) {
        size_t known = column->dictionary.strings.count, length = strlen(text);
        *id = interner_add(&column->dictionary, text, length);
        writer->text_bytes += *id > known ? length : 0;
    }
    return *id - 1;
}

static uint64_t index_of_number(struct parquet_writer *writer, struct parquet_column *column,
                                struct value value) {
    struct quantity number =
        value.type == VALUE_REAL ? format_real(value.real) : (struct quantity){""};
    if (value.type != VALUE_REAL)
        snprintf(number.text, sizeof number.text, "%" PRId64, value.integer);
    return parquet_index_of(writer, column, number.text);
}

size_t parquet_end_row(struct parquet_writer *writer) {
    if (++writer->rows == PARQUET_GROUP_ROWS || writer->text_bytes > MOST_TEXT_BYTES)
        put_row_group(writer);
    return writer->rows;
}

void parquet_add_row(struct parquet_writer *writer, const struct value *values) {
    size_t row = writer->rows;
    for (struct parquet_column *column = writer->columns, *end = column + writer->column_count;
         column < end; column++, values++) {
        bool is_null =
            values->type == VALUE_NULL || (values->type == VALUE_REAL && isnan(values->real));
        column->is_null[row] = is_null;
        if (!is_null)
            column->values[row] = column->type != PARQUET_TEXT ? (uint64_t)values->integer
                                  : values->type == VALUE_TEXT
                                      ? parquet_index_of(writer, column, values->text)
                                      : index_of_number(writer, column, *values);
    }
    parquet_end_row(writer);
}

static void put_empty_struct(struct thrift *out, unsigned field) {
    thrift_begin(out, field);
    thrift_end(out);
}

// Older readers go by the converted type, and newer ones by the logical one.
static void describe_column(struct thrift *out, const struct parquet_column *column) {
    enum { UTF8 = 0, TIMESTAMP_MICROS = 10, STRING = 1, TIMESTAMP = 8, MICROS = 2 };
    thrift_begin(out, THRIFT_ELEMENT);
    thrift_i32(out, 1, physical_type(column));
    thrift_i32(out, 3, OPTIONAL);
    thrift_text(out, 4, column->name);
    if (column->type == PARQUET_TEXT || column->type == PARQUET_TIME) {
        thrift_i32(out, 6, column->type == PARQUET_TEXT ? UTF8 : TIMESTAMP_MICROS);
        thrift_begin(out, 10);
        thrift_begin(out, column->type == PARQUET_TEXT ? STRING : TIMESTAMP);
        if (column->type == PARQUET_TIME) {
            thrift_field(out, 1, THRIFT_TRUE); // in UTC
            thrift_begin(out, 2);
            put_empty_struct(out, MICROS);
            thrift_end(out);
        }
        thrift_end(out);
        thrift_end(out);
    }
    thrift_end(out);
}

static void put_footer(struct parquet_writer *writer) {
    struct thrift *out = &writer->header;
    out->out.count = 0;
    thrift_i32(out, 1, 1);
    thrift_list(out, 2, THRIFT_STRUCT, 1 + writer->column_count);
    thrift_begin(out, THRIFT_ELEMENT);
    thrift_text(out, 4, "schema");
    thrift_i32(out, 5, (int64_t)writer->column_count);
    thrift_end(out);
    for (size_t i = 0; i < writer->column_count; i++)
        describe_column(out, &writer->columns[i]);
    thrift_i64(out, 3, writer->all_rows);
    thrift_list(out, 4, THRIFT_STRUCT, writer->groups);
    bytes_put(&out->out, writer->row_groups.out.items, writer->row_groups.out.count);
    thrift_text(out, 6, "weft version " WEFT_VERSION " (build 0)");
    thrift_list(out, 7, THRIFT_STRUCT,
                writer->column_count); // without their order, bounds are ignored
    for (size_t i = 0; i < writer->column_count; i++) {
        thrift_begin(out, THRIFT_ELEMENT);
        put_empty_struct(out, 1);
        thrift_end(out);
    }
    thrift_end(out);
    put_bytes(writer, out->out.items, out->out.count);
    put_bytes(writer, &(uint32_t){(uint32_t)out->out.count}, sizeof(uint32_t));
    put_bytes(writer, MAGIC, strlen(MAGIC));
}

void parquet_close(struct parquet_writer *writer) {
    if (writer->rows)
        put_row_group(writer);
    put_footer(writer);
    free(writer->columns->values);
    free(writer->columns->is_null);
    struct bytes *buffers[] = {&writer->page, &writer->packed,     &writer->least,
                               &writer->most, &writer->header.out, &writer->row_groups.out};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        ARRAY_FREE(buffers[i]);
    ZSTD_freeCCtx(writer->zstd);
    free(writer);
}
