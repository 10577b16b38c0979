#include "trace/row_codec.h"

#include <math.h>

enum { RAW_REAL = 1 };

static uint64_t load_integer(const void *place, size_t size) {
    uint32_t narrow;
    uint64_t wide;
    if (size == sizeof narrow) {
        memcpy(&narrow, place, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, place, sizeof wide);
    return wide;
}

static void store_integer(void *place, size_t size, uint64_t wide) {
    uint32_t narrow = (uint32_t)wide;
    if (size == sizeof narrow)
        memcpy(place, &narrow, sizeof narrow);
    else
        memcpy(place, &wide, sizeof wide);
}

static void encode_real(struct bytes *column, const void *place) {
    double value;
    memcpy(&value, place, sizeof value);
    if (fabs(value) < 0x1p53 && value == (double)(int64_t)value) {
        bytes_put_varint(column, zigzag_encode((int64_t)value) << 1);
    } else {
        bytes_put_varint(column, RAW_REAL);
        bytes_put_varint(column, load_integer(place, sizeof value));
    }
}

static void decode_real(struct byte_reader *column, void *place) {
    uint64_t code = read_varint(column);
    double whole = (double)zigzag_decode(code >> 1);
    if (code == RAW_REAL)
        store_integer(place, sizeof whole, read_varint(column));
    else
        memcpy(place, &whole, sizeof whole);
}

void row_encode(const struct schema *schema, const void *row, struct row_history *history,
                struct bytes *columns) {
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        const char *place = (const char *)row + field->offset, *text;
        uint64_t value = load_integer(place, field->size);
        switch (field->coding) {
        case FIELD_NUMBER:
            bytes_put_varint(&columns[i], value);
            break;
        case FIELD_DELTA:
            bytes_put_varint(&columns[i], zigzag_encode((int64_t)(value - history->previous[i])));
            history->previous[i] = value;
            break;
        case FIELD_REAL:
            encode_real(&columns[i], place);
            break;
        case FIELD_TEXT:
            memcpy(&text, place, sizeof text);
            bytes_put_string(&columns[i], text);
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
            store_integer(place, field->size, read_varint(column));
            break;
        case FIELD_DELTA:
            history->previous[i] += (uint64_t)zigzag_decode(read_varint(column));
            store_integer(place, field->size, history->previous[i]);
            break;
        case FIELD_REAL:
            decode_real(column, place);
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
