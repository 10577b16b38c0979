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

void row_encode(const struct schema *schema, const void *row, struct row_history *history,
                struct bytes *columns) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        uint64_t value = field_load(field, row);
        switch (field->coding) {
        case FIELD_NUMBER:
            bytes_put_varint(&columns[i], value);
            break;
        case FIELD_DELTA:
            bytes_put_varint(&columns[i], zigzag_encode((int64_t)(value - history->previous[i])));
            history->previous[i] = value;
            break;
        case FIELD_REAL:
            encode_real(&columns[i], value);
            break;
        case FIELD_TEXT:
            bytes_put_string(&columns[i], field_text(field, row));
            break;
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
