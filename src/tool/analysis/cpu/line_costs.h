// CPU time by line of one source file.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct line_cost {
    uint32_t line;
    int64_t self_ns;     // at the line
    int64_t total_ns;    // and in what it called, counted once
    uint32_t last_stack; // that was counted
};

struct line_costs {
    ARRAY(struct line_cost) lines; // those with samples, in no order
    int64_t cpu_ns;                // in any file
};

// Release `lines` with ARRAY_FREE().
struct line_costs line_costs_compute(struct trace *trace, const struct trace_filter *filter,
                                     const char *file);
