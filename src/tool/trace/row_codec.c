#include "trace/row_codec.h"

#include <math.h>

enum { RAW_REAL = 1 };

static void encode_real(struct bytes *column, uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    if (fabs(value) < 0x1p53 && value == (double)(int64_t)value) {
        bytes_put_varint(column, zigzag_encode((int64_t)value) << 1);
    } else {
        bytes_put_varint(column, RAW_REAL);
        bytes_put_varint(column, bits);
    }
}

static uint64_t decode_real(struct byte_reader *column) {
    uint64_t code = read_varint(column), bits;
    double whole = (double)zigzag_decode(code >> 1);
    memcpy(&bits, &whole, sizeof bits);
    return code == RAW_REAL ? read_varint(column) : bits;
}

static inline void encode_field(const struct field *field, const void *row, uint64_t *previous,
                                struct bytes *column) {
    if (field->coding == FIELD_TEXT) {
        bytes_put_string(column, field_text(field, row));
        return;
    }
    uint64_t value = field_load(field, row);
    if (field->coding == FIELD_REAL)
        encode_real(column, value);
    else
        bytes_put_varint(column, field->coding == FIELD_DELTA
                                     ? zigzag_encode((int64_t)(value - *previous))
                                     : value);
    *previous = value;
}

void row_encode(const struct schema *schema, const void *row, struct row_history *history,
                struct bytes *columns) {
    for (size_t i = 0; i < schema->field_count; i++)
        encode_field(&schema->fields[i], row, &history->previous[i], &columns[i]);
}

// From the second row on, even a difference is the same each time.
static void encode_constant(const struct field *field, const struct alike_rows *rows,
                            uint64_t *previous, struct bytes *column) {
    for (size_t left = rows->count; left--;) {
        size_t start = column->count;
        encode_field(field, rows->model, previous, column);
        if (column->count == start + 1 && left + 1 < rows->count) {
            ARRAY_RESERVE(column, column->count + left);
            memset(column->items + column->count, column->items[start], left);
            column->count += left;
            return;
        }
    }
}

// Stores of bytes may change any memory, so the loops work on copies.
static void encode_integers(enum field_coding coding, const int64_t *values, size_t count,
                            uint64_t *previous, struct bytes *column) {
    ARRAY_RESERVE(column, column->count + count * VARINT_MAX_BYTES);
    uint8_t *out = column->items + column->count;
    uint64_t last = *previous;
    if (coding == FIELD_DELTA)
        for (size_t i = 0; i < count; last = (uint64_t)values[i++])
            out = varint_write(out, zigzag_encode((int64_t)((uint64_t)values[i] - last)));
    else
        for (size_t i = 0; i < count; i++)
            out = varint_write(out, (uint64_t)values[i]);
    *previous = last;
    column->count = (size_t)(out - column->items);
}

void rows_encode_alike(const struct schema *schema, const struct alike_rows *rows,
                       struct row_history *history, struct bytes *columns) {
    const struct varying_field *varying = rows->varying, *end = varying + rows->varying_count;
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        if (varying == end || varying->offset != field->offset) {
            encode_constant(field, rows, &history->previous[i], &columns[i]);
            continue;
        }
        if (field->coding == FIELD_TEXT)
            bytes_put(&columns[i], varying->texts, varying->text_bytes);
        else
            encode_integers(field->coding, varying->integers, rows->count, &history->previous[i],
                            &columns[i]);
        varying++;
    }
}

// Returns how many values it has read before the column failed. It is inlined for each coding and
// size, and works on copies, as stores to the rows may change any memory.
__attribute__((always_inline)) static inline size_t
decode_values(enum field_coding coding, size_t size, struct byte_reader *column, uint64_t *previous,
              char *place, size_t stride, size_t count) {
    struct byte_reader reader = *column;
    uint64_t value = *previous;
    size_t whole = 0;
    for (size_t i = 0; i < count; i++, place += stride) {
        value = coding == FIELD_DELTA  ? value + (uint64_t)zigzag_decode(read_varint(&reader))
                : coding == FIELD_REAL ? decode_real(&reader)
                                       : read_varint(&reader);
        field_store(&(struct field){.size = (uint16_t)size}, place, value);
        whole += !reader.failed;
    }
    *column = reader;
    *previous = value;
    return whole;
}

static size_t decode_texts(struct byte_reader *column, char *place, size_t stride, size_t count) {
    size_t whole = 0;
    for (size_t i = 0; i < count; i++, place += stride) {
        const char *text = read_string(column);
        memcpy(place, &text, sizeof text);
        whole += !column->failed;
    }
    return whole;
}

static size_t decode_column(const struct field *field, struct byte_reader *column,
                            uint64_t *previous, char *rows, size_t stride, size_t count) {
    char *place = rows + field->offset;
    if (field->coding == FIELD_TEXT)
        return decode_texts(column, place, stride, count);
    if (field->coding == FIELD_NUMBER && field->size == sizeof(uint32_t))
        return decode_values(FIELD_NUMBER, sizeof(uint32_t), column, previous, place, stride,
                             count);
    if (field->coding == FIELD_NUMBER)
        return decode_values(FIELD_NUMBER, sizeof(uint64_t), column, previous, place, stride,
                             count);
    if (field->coding == FIELD_DELTA)
        return decode_values(FIELD_DELTA, field->size, column, previous, place, stride, count);
    return decode_values(FIELD_REAL, field->size, column, previous, place, stride, count);
}

size_t rows_decode(const struct schema *schema, struct column_unpacker *unpacker,
                   struct row_history *history, void *rows, size_t count) {
    for (size_t i = 0; i < schema->field_count; i++) {
        size_t whole = decode_column(&schema->fields[i], &unpacker->columns[i],
                                     &history->previous[i], rows, schema->row_size, count);
        // A column that an older version did not write reads as zeroes, and is no fault.
        if (i == 0 || i < unpacker->count)
            count = whole;
    }
    return count;
}
