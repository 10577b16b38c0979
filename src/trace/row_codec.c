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

struct rows {
    const char *first, *end;
    size_t size; // of one
};

// Stores of bytes may change any memory, so the loops work on copies. Each use gets a loop of its
// own, without the tests of what it passes as constants.
__attribute__((always_inline)) static inline void
encode_integers(enum field_coding coding, uint16_t size, uint16_t offset, struct rows rows,
                uint64_t *previous, struct bytes *column) {
    const struct field field = {.offset = offset, .size = size};
    uint8_t *out = column->items + column->count;
    uint64_t last = *previous;
    for (const char *row = rows.first; row < rows.end; row += rows.size) {
        uint64_t value = field_load(&field, row);
        out = varint_write(out,
                           coding == FIELD_DELTA ? zigzag_encode((int64_t)(value - last)) : value);
        last = value;
    }
    *previous = last;
    column->count = (size_t)(out - column->items);
}

static void encode_texts(struct field field, struct rows rows, size_t count, struct bytes *column) {
    ARRAY_RESERVE(column, column->count + count);
    uint8_t *out = column->items + column->count;
    for (const char *row = rows.first; row < rows.end; row += rows.size, count--) {
        const char *text = field_text(&field, row);
        if (text && *text) {
            size_t length = strlen(text), used = (size_t)(out - column->items);
            ARRAY_RESERVE(column, used + length + count);
            out = mempcpy(column->items + used, text, length);
        }
        *out++ = '\0';
    }
    column->count = (size_t)(out - column->items);
}

void rows_encode(const struct schema *schema, const void *first, size_t count,
                 struct row_history *history, struct bytes *columns) {
    struct rows rows = {first, (const char *)first + count * schema->row_size, schema->row_size};
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        if (field->coding == FIELD_TEXT) {
            encode_texts(*field, rows, count, &columns[i]);
        } else if (field->coding == FIELD_REAL) {
            for (const char *row = rows.first; row < rows.end; row += rows.size)
                encode_real(&columns[i], field_load(field, row));
        } else {
            ARRAY_RESERVE(&columns[i], columns[i].count + count * VARINT_MAX_BYTES);
            uint64_t *previous = &history->previous[i];
            if (field->coding == FIELD_DELTA)
                encode_integers(FIELD_DELTA, field->size, field->offset, rows, previous,
                                &columns[i]);
            else if (field->size == sizeof(uint32_t))
                encode_integers(FIELD_NUMBER, sizeof(uint32_t), field->offset, rows, previous,
                                &columns[i]);
            else
                encode_integers(FIELD_NUMBER, sizeof(uint64_t), field->offset, rows, previous,
                                &columns[i]);
        }
    }
}

bool row_decode(const struct schema *schema, struct column_unpacker *unpacker,
                struct row_history *history, void *row) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        struct byte_reader *column = &unpacker->columns[i];
        char *place = (char *)row + field->offset;
        const char *text;
        switch (field->coding) {
        case FIELD_NUMBER:
            field_store(field, row, read_varint(column));
            break;
        case FIELD_DELTA:
            history->previous[i] += (uint64_t)zigzag_decode(read_varint(column));
            field_store(field, row, history->previous[i]);
            break;
        case FIELD_REAL:
            field_store(field, row, decode_real(column));
            break;
        case FIELD_TEXT:
            text = read_string(column);
            memcpy(place, &text, sizeof text);
            break;
        }
        // A column that an older version did not write reads as zeroes, and is no fault.
        if (column->failed && (i == 0 || i < unpacker->count))
            return false;
    }
    return true;
}
