// Reads the wire format of Protocol Buffers.
#pragma once

#include "base/bytes.h"

struct proto_field {
    uint64_t number;
    bool is_varint, has_content; // neither, if it has a fixed size
    uint64_t value;              // of a varint
    struct byte_reader content;  // a string, a message or a packed list
};

struct proto_numbers {
    uint64_t *items;
    size_t count, capacity;
};

// False at the end of the message, or with `message->failed` set if it is damaged.
bool proto_next(struct byte_reader *message, struct proto_field *field);
// Sets `values[N]` to the varint of field N, or to 0 without one. False if the message is damaged.
bool proto_read_varints(struct byte_reader message, uint64_t *values, size_t count);
// Appends what one field of a repeated integer holds, packed or not, until there are `most`.
bool proto_append_numbers(const struct proto_field *field, struct proto_numbers *numbers,
                          size_t most);
