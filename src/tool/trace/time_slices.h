// Divides a trace's time so that each slice has about as many events, going by the blocks' headers.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct time_slices {
    int64_t *items; // the start of each, and last the end of them all; release with ARRAY_FREE()
    size_t count, capacity;
};

// `tables` ends with 0. The slices cover all times.
struct time_slices trace_time_slices(const struct trace *trace, const enum trace_table *tables,
                                     bool counts_zones, uint64_t events);

static inline size_t time_slice_at(const struct time_slices *slices, int64_t time_ns) {
    return PARTITION_POINT(i, 1, slices->count - 1, slices->items[i] <= time_ns) - 1;
}
