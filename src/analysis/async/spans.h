// Asynchronous spans: their statistics by name, and how to lay them out without overlap.
#pragma once

#include "analysis/distribution.h"
#include "base/array.h"
#include "base/map.h"

struct span_stat {
    const char *name;
    struct distribution durations; // of those that ended
    uint64_t unended, moved;       // the latter ended on another thread
    int64_t longest_start_ns;
    uint64_t longest_id;
};

struct span_stats {
    struct span_stat *items; // the largest total first
    size_t count, capacity;
};

// Of the spans that begin in the filter's range, on its threads.
struct span_stats span_stats_compute(struct trace *trace, const struct trace_filter *filter);
void span_stats_free(struct span_stats *stats);

// The spans of one process and name have lanes of their own. Zero-initialised but for `trace` it is
// empty. Spans that come in the order of their ends take the fewest lanes.
struct span_lanes {
    const struct trace *trace;
    struct map names, numbers;
    ARRAY(struct lane_group) groups;
};

// From 0.
uint32_t span_lanes_place(struct span_lanes *lanes, const struct trace_span *span);
void span_lanes_free(struct span_lanes *lanes);
