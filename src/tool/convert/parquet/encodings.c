#include "convert/parquet/encodings.h"

#include "base/numbers.h"

enum {
    GROUP_VALUES = 8,
    MINIBLOCK_VALUES = 32,
    MINIBLOCKS = 4,
    BLOCK_VALUES = MINIBLOCKS * MINIBLOCK_VALUES
};

// Lowest bit first, and with zeroes up to `padded` values, which fill whole bytes.
static void pack(struct bytes *out, const uint64_t *values, size_t count, size_t padded,
                 unsigned width) {
    size_t size = padded * width / 8;
    ARRAY_RESERVE(out, out->count + size + 2 * sizeof(uint64_t));
    uint8_t *next = out->items + out->count, *end = next + size;
    uint64_t pending = 0;
    unsigned used = 0;
    for (size_t i = 0; width && i < count; i++) {
        pending |= values[i] << used;
        if ((used += width) >= 64) {
            next = (uint8_t *)memcpy(next, &pending, sizeof pending) + sizeof pending;
            used -= 64;
            pending = used ? values[i] >> (width - used) : 0;
        }
    }
    for (; next < end; pending = 0)
        next = (uint8_t *)memcpy(next, &pending, sizeof pending) + sizeof pending;
    out->count += size;
}

void encode_hybrid(struct bytes *out, const uint64_t *values, size_t count, unsigned width) {
    size_t same = 0, groups = (count + GROUP_VALUES - 1) / GROUP_VALUES;
    while (same < count && values[same] == *values)
        same++;
    if (!count)
        return;
    bytes_put_varint(out, same == count ? count << 1 : groups << 1 | 1);
    if (same == count)
        bytes_put(out, values, (width + 7) / 8);
    else
        pack(out, values, count, groups * GROUP_VALUES, width);
}

// `values[-1]` is the one before. Differences wrap.
static void put_block(struct bytes *out, const uint64_t *values, size_t count) {
    uint64_t deltas[BLOCK_VALUES];
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        deltas[i] = values[i] - values[(ptrdiff_t)i - 1];
        least = min_i64(least, (int64_t)deltas[i]);
    }
    bytes_put_varint(out, zigzag_encode(least));
    size_t widths = out->count;
    bytes_put(out, (uint8_t[MINIBLOCKS]){0}, MINIBLOCKS);
    for (size_t first = 0; first < count; first += MINIBLOCK_VALUES) {
        size_t length = min_u64(count - first, MINIBLOCK_VALUES);
        uint64_t bits = 0;
        for (size_t i = first; i < first + length; i++)
            bits |= deltas[i] -= (uint64_t)least;
        out->items[widths++] = (uint8_t)width_of(bits);
        pack(out, deltas + first, length, MINIBLOCK_VALUES, width_of(bits));
    }
}

void encode_deltas(struct bytes *out, const uint64_t *values, size_t count) {
    bytes_put_varint(out, BLOCK_VALUES);
    bytes_put_varint(out, MINIBLOCKS);
    bytes_put_varint(out, count);
    bytes_put_varint(out, count ? zigzag_encode((int64_t)*values) : 0);
    for (size_t first = 1; first < count; first += BLOCK_VALUES)
        put_block(out, values + first, min_u64(count - first, BLOCK_VALUES));
}
