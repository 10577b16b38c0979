// Writing and reading byte streams of LEB128 integers and NUL-terminated strings.
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { VARINT_MAX_BYTES = 10 };

// Zero-initialised it is empty. The ARRAY_ macros work on it.
struct bytes {
    uint8_t *items;
    size_t count, capacity;
};

// Borrows its memory.
// Reading past the end yields zeroes and sets `failed`, so one check at the end is enough.
struct byte_reader {
    const uint8_t *next, *end;
    bool failed;
};

static inline uint64_t zigzag_encode(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t zigzag_decode(uint64_t value) {
    return (int64_t)(value >> 1 ^ -(value & 1));
}

// Needs room for VARINT_MAX_BYTES. Returns the end of what it wrote.
static inline uint8_t *varint_write(uint8_t *out, uint64_t value) {
    for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline void bytes_put_varint(struct bytes *bytes, uint64_t value) {
    ARRAY_RESERVE(bytes, bytes->count + VARINT_MAX_BYTES);
    bytes->count = (size_t)(varint_write(bytes->items + bytes->count, value) - bytes->items);
}

void bytes_put(struct bytes *bytes, const void *data, size_t length);

// Without its NUL.
static inline void bytes_put_text(struct bytes *bytes, const char *text) {
    bytes_put(bytes, text, strlen(text));
}

// With its NUL. NULL is written as the empty string.
void bytes_put_string(struct bytes *bytes, const char *text);

static inline struct byte_reader byte_reader_of(const void *data, size_t length) {
    const uint8_t *start = length ? data : (const void *)"";
    return (struct byte_reader){start, start + length, false};
}

static inline size_t byte_reader_left(const struct byte_reader *reader) {
    INVARIANT(reader->next <= reader->end);
    return (size_t)(reader->end - reader->next);
}

static inline uint64_t read_varint(struct byte_reader *reader) {
    if (__builtin_expect(reader->next < reader->end && *reader->next < 0x80, 1))
        return *reader->next++;
    uint64_t value = 0;
    for (unsigned shift = 0; reader->next < reader->end && shift < 64; shift += 7) {
        uint8_t byte = *reader->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

// Both point into the reader's memory. On failure they give NULL and "".
const uint8_t *read_bytes(struct byte_reader *reader, size_t length);
const char *read_string(struct byte_reader *reader);
