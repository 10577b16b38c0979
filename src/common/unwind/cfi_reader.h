// Reads the numbers of call frame information. Past the end it yields zeroes and sets `failed`,
// so one check at the end is enough.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes of a module or a stack, and the address that they have there.
struct unwind_bytes {
    const uint8_t *data;
    uint64_t size;
    uint64_t address;
};

struct cfi_reader {
    struct unwind_bytes bytes;
    uint64_t position; // never above bytes.size
    bool failed;
};

static inline struct cfi_reader cfi_reader_at(struct unwind_bytes bytes, uint64_t position) {
    bool outside = position > bytes.size;
    return (struct cfi_reader){bytes, outside ? bytes.size : position, outside};
}

static inline bool cfi_has_more(const struct cfi_reader *reader) {
    return !reader->failed && reader->position < reader->bytes.size;
}

static inline bool cfi_skip(struct cfi_reader *reader, uint64_t length) {
    if (length > reader->bytes.size - reader->position)
        reader->failed = true;
    if (!reader->failed)
        reader->position += length;
    return !reader->failed;
}

// Skips the next `length` bytes, and returns a reader that ends with them.
static inline struct cfi_reader cfi_take(struct cfi_reader *reader, uint64_t length) {
    struct cfi_reader part = *reader;
    part.failed = !cfi_skip(reader, length);
    part.bytes.size = reader->position;
    return part;
}

// A little-endian number of 1 to 8 bytes.
static inline uint64_t cfi_unsigned(struct cfi_reader *reader, unsigned size) {
    uint64_t value = 0;
    if (cfi_skip(reader, size))
        for (unsigned i = 1; i <= size; i++)
            value = value << 8 | reader->bytes.data[reader->position - i];
    return value;
}

static inline int64_t cfi_sign_extend(uint64_t value, unsigned bits) {
    return !bits || bits >= 64 ? (int64_t)value : (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline int64_t cfi_signed(struct cfi_reader *reader, unsigned size) {
    return cfi_sign_extend(cfi_unsigned(reader, size), size * 8);
}

static inline uint64_t cfi_leb(struct cfi_reader *reader, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cfi_unsigned(reader, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return is_signed ? (uint64_t)cfi_sign_extend(value, shift + 7) : value;
    }
    reader->failed = true;
    return 0;
}

static inline uint64_t cfi_uleb(struct cfi_reader *reader) {
    return cfi_leb(reader, false);
}

// In two's complement: sums and products of what a file says may wrap, and must not trap.
static inline uint64_t cfi_sleb(struct cfi_reader *reader) {
    return cfi_leb(reader, true);
}
