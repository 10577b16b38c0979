// The range of each counter.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct counter_stat {
    const char *name;
    uint64_t count;
    double min, max, last;
    int64_t last_ns;
};

struct counter_stats {
    struct counter_stat *items;
    size_t count, capacity;
};

// By name, the one with the most values first. Release with ARRAY_FREE().
struct counter_stats counter_stats_compute(struct trace *trace, const struct trace_filter *filter);
