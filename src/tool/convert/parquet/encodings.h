// The encodings of Encodings.md in apache/parquet-format that weft writes. Each appends to `out`.
#pragma once

#include "base/bytes.h"

// The hybrid of runs and packed bits, as one run if all values are equal.
void encode_hybrid(struct bytes *out, const uint64_t *values, size_t count, unsigned width);

struct bounds {
    int64_t least, most;
};

// DELTA_BINARY_PACKED
// Takes at least one value.
struct bounds encode_deltas(struct bytes *out, const uint64_t *values, size_t count);

static inline unsigned width_of(uint64_t largest) {
    return largest ? 64 - (unsigned)__builtin_clzll(largest) : 0;
}
