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
    size_t i = 0;
    // Four narrow values at a time, with no branch. That leaves fewer than 8 bits pending.
    for (; width && width <= 14 && i + 4 <= count; i += 4) {
        uint64_t four = values[i] | values[i + 1] << width |
                        (values[i + 2] | values[i + 3] << width) << 2 * width;
        pending |= four << used;
        memcpy(next, &pending, sizeof pending);
        used += 4 * width;
        next += used / 8;
        pending >>= used & ~7U;
        used %= 8;
    }
    for (; width && i < count; i++) {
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

static bool are_equal(const uint64_t *values, size_t count) {
    return memcmp(values, values + 1, (count - 1) * sizeof *values) == 0;
}

void encode_hybrid(struct bytes *out, const uint64_t *values, size_t count, unsigned width) {
    if (!count)
        return;
    size_t groups = (count + GROUP_VALUES - 1) / GROUP_VALUES;
    bool is_run = are_equal(values, count);
    bytes_put_varint(out, is_run ? count << 1 : groups << 1 | 1);
    if (is_run)
        bytes_put(out, values, (width + 7) / 8);
    else
        pack(out, values, count, groups * GROUP_VALUES, width);
}

// `values[-1]` is the one before. Differences wrap.
static void put_block(struct bytes *out, const uint64_t *values, size_t count,
                      struct bounds *bounds) {
    if (are_equal(values - 1, count + 1)) {
        bytes_put(out, (uint8_t[1 + MINIBLOCKS]){0}, 1 + MINIBLOCKS);
        return;
    }
    uint64_t deltas[BLOCK_VALUES];
    int64_t least = INT64_MAX;
    struct bounds wider = *bounds;
    for (size_t i = 0; i < count; i++) {
        deltas[i] = values[i] - values[(ptrdiff_t)i - 1];
        least = min_i64(least, (int64_t)deltas[i]);
        wider.least = min_i64(wider.least, (int64_t)values[i]);
        wider.most = max_i64(wider.most, (int64_t)values[i]);
    }
    *bounds = wider;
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

struct bounds encode_deltas(struct bytes *out, const uint64_t *values, size_t count) {
    struct bounds bounds = {(int64_t)*values, (int64_t)*values};
    bytes_put_varint(out, BLOCK_VALUES);
    bytes_put_varint(out, MINIBLOCKS);
    bytes_put_varint(out, count);
    bytes_put_varint(out, zigzag_encode((int64_t)*values));
    for (size_t first = 1; first < count; first += BLOCK_VALUES)
        put_block(out, values + first, min_u64(count - first, BLOCK_VALUES), &bounds);
    return bounds;
}
