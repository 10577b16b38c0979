// Statistics of asynchronous spans by name.
#pragma once

#include "analysis/distribution.h"
#include "base/array.h"

struct span_stat {
    const char *name;
    struct distribution durations; // of those that ended
    int64_t total_ns;              // the parts of all within the range
    uint64_t unended, moved;       // the latter ended on another thread
    int64_t longest_start_ns;
    uint64_t longest_id;
};

struct span_stats {
    struct span_stat *items; // the largest total first
    size_t count, capacity;
};

// Of the spans that touch the filter's range, and began on its threads.
struct span_stats span_stats_compute(struct trace *trace, const struct trace_filter *filter);
void span_stats_free(struct span_stats *stats);
