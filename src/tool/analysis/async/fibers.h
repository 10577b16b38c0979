// Statistics of fibers by name.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct fiber_stat {
    const char *name;
    uint64_t fibers, runs;
    uint64_t moves;                   // runs on another thread than the fiber's previous one
    int64_t running_ns, suspended_ns; // the latter between two runs
    int64_t longest_run_ns, longest_suspension_ns;
};

struct fiber_stats {
    struct fiber_stat *items; // those that ran longest first
    size_t count, capacity;
};

// Of the runs whose thread or fiber the filter selects. Sums have only what lies within its range.
struct fiber_stats fiber_stats_compute(struct trace *trace, const struct trace_filter *filter);
