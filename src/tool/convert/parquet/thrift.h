// Writes Thrift's compact protocol, in which Parquet has its headers. Zero-initialised it is at the
// start of the outermost struct.
#pragma once

#include "base/bytes.h"

enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_FALSE,
    THRIFT_I32 = 5,
    THRIFT_I64,
    THRIFT_BINARY = 8,
    THRIFT_LIST,
    THRIFT_STRUCT = 12
};
enum { THRIFT_DEEPEST = 8, THRIFT_ELEMENT = 0 }; // the second is the field of an element of a list

struct thrift {
    struct bytes out;
    uint8_t last_fields[THRIFT_DEEPEST];
    unsigned depth;
};

// The fields of a struct must come in order, and at most 15 apart.
static inline void thrift_field(struct thrift *thrift, unsigned field, enum thrift_type type) {
    if (field == THRIFT_ELEMENT)
        return;
    ARRAY_PUSH(&thrift->out, (uint8_t)((field - thrift->last_fields[thrift->depth]) << 4 | type));
    thrift->last_fields[thrift->depth] = (uint8_t)field;
}

static inline void thrift_i32(struct thrift *thrift, unsigned field, int64_t value) {
    thrift_field(thrift, field, THRIFT_I32);
    bytes_put_varint(&thrift->out, zigzag_encode(value));
}

static inline void thrift_i64(struct thrift *thrift, unsigned field, int64_t value) {
    thrift_field(thrift, field, THRIFT_I64);
    bytes_put_varint(&thrift->out, zigzag_encode(value));
}

static inline void thrift_binary(struct thrift *thrift, unsigned field, const void *bytes,
                                 size_t size) {
    thrift_field(thrift, field, THRIFT_BINARY);
    bytes_put_varint(&thrift->out, size);
    bytes_put(&thrift->out, bytes, size);
}

static inline void thrift_text(struct thrift *thrift, unsigned field, const char *text) {
    thrift_binary(thrift, field, text, strlen(text));
}

static inline void thrift_list(struct thrift *thrift, unsigned field, enum thrift_type type,
                               size_t count) {
    enum { LONG_LIST = 15 };
    thrift_field(thrift, field, THRIFT_LIST);
    ARRAY_PUSH(&thrift->out, (uint8_t)((count < LONG_LIST ? count : LONG_LIST) << 4 | type));
    if (count >= LONG_LIST)
        bytes_put_varint(&thrift->out, count);
}

static inline void thrift_begin(struct thrift *thrift, unsigned field) {
    thrift_field(thrift, field, THRIFT_STRUCT);
    thrift->last_fields[++thrift->depth] = 0;
}

// Also of the outermost struct, after which another may follow.
static inline void thrift_end(struct thrift *thrift) {
    ARRAY_PUSH(&thrift->out, 0);
    thrift->last_fields[thrift->depth] = 0;
    thrift->depth -= thrift->depth > 0;
}
