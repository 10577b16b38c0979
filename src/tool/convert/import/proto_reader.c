#include "convert/import/proto_reader.h"

enum { VARINT = 0, FIXED_64 = 1, CONTENT = 2, FIXED_32 = 5, TYPE_BITS = 3 };

bool proto_next(struct byte_reader *message, struct proto_field *field) {
    if (message->failed || !byte_reader_left(message))
        return false;
    uint64_t tag = read_varint(message), type = tag & ((1 << TYPE_BITS) - 1);
    *field = (struct proto_field){tag >> TYPE_BITS, type == VARINT, type == CONTENT, 0,
                                  byte_reader_of(NULL, 0)};
    if (type == VARINT) {
        field->value = read_varint(message);
    } else if (type == CONTENT) {
        uint64_t length = read_varint(message);
        const uint8_t *content = read_bytes(message, length);
        field->content = byte_reader_of(content, content ? length : 0);
    } else if (type == FIXED_64 || type == FIXED_32) {
        read_bytes(message, type == FIXED_64 ? sizeof(uint64_t) : sizeof(uint32_t));
    } else {
        message->failed = true;
    }
    message->failed |= !field->number;
    return !message->failed;
}

bool proto_read_varints(struct byte_reader message, uint64_t *values, size_t count) {
    memset(values, 0, count * sizeof *values);
    for (struct proto_field field; proto_next(&message, &field);)
        if (field.is_varint && field.number < count)
            values[field.number] = field.value;
    return !message.failed;
}

bool proto_append_numbers(const struct proto_field *field, struct proto_numbers *numbers,
                          size_t most) {
    struct byte_reader packed = field->content;
    if (field->is_varint && numbers->count < most)
        ARRAY_PUSH(numbers, field->value);
    while (byte_reader_left(&packed) && !packed.failed && numbers->count < most)
        ARRAY_PUSH(numbers, read_varint(&packed));
    return !packed.failed;
}
