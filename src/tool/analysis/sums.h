// Arithmetic that stops at the limits, since a file may hold any numbers.
#pragma once

#include "base/map.h"
#include "base/numbers.h"
#include "trace/block.h"

static inline void add_capped(int64_t *sum, int64_t part) {
    if (__builtin_add_overflow(*sum, part, sum))
        *sum = part < 0 ? INT64_MIN : INT64_MAX;
}

// Adds `part`, which must be above 0, to the sum of that key, and returns the sum.
static inline int64_t add_capped_by_key(struct map *sums, uint64_t key, int64_t part) {
    add_capped(&part, (int64_t)map_get(sums, key));
    map_put(sums, key, (uint64_t)part);
    return part;
}

// A row's duration as one that can be added to any time of the trace.
static inline int64_t capped_duration(int64_t dur_ns) {
    return min_i64(max_i64(dur_ns, 0), TRACE_TIME_LIMIT);
}
