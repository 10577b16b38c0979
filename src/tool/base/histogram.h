// Logarithmic buckets for durations and sizes: exact below 128, and above that 64 to an octave,
// so that a bucket's middle is within 0.8% of all its values. Trace files store these numbers.
#pragma once

#include <stdint.h>

enum { HISTOGRAM_BUCKETS = 59 * 64, HISTOGRAM_EXACT = 128 };

static inline uint32_t histogram_bucket(uint64_t value) {
    uint32_t shift = 57 - (uint32_t)__builtin_clzll(value | 64);
    return shift * 64 + (uint32_t)(value >> shift);
}

static inline uint64_t histogram_bucket_middle(uint32_t bucket) {
    if (bucket < HISTOGRAM_EXACT)
        return bucket;
    uint32_t shift = bucket / 64 - 1;
    return ((uint64_t)(bucket % 64 + 64) << shift) + (UINT64_C(1) << shift) / 2;
}
