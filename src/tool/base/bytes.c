#include "base/bytes.h"

void bytes_put(struct bytes *bytes, const void *data, size_t length) {
    if (!length)
        return;
    ARRAY_RESERVE(bytes, bytes->count + length);
    memcpy(bytes->items + bytes->count, data, length);
    bytes->count += length;
}

void bytes_put_string(struct bytes *bytes, const char *text) {
    text = text ? text : "";
    bytes_put(bytes, text, strlen(text) + 1);
}

const uint8_t *read_bytes(struct byte_reader *reader, size_t length) {
    if (length > byte_reader_left(reader)) {
        reader->failed = true;
        return NULL;
    }
    reader->next += length;
    return reader->next - length;
}

const char *read_string(struct byte_reader *reader) {
    const uint8_t *terminator = memchr(reader->next, 0, byte_reader_left(reader));
    if (!terminator) {
        reader->failed = true;
        return "";
    }
    return (const char *)read_bytes(reader, (size_t)(terminator - reader->next) + 1);
}
