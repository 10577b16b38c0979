// CPU samples by line of one source file.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct line_cost {
    uint32_t line;
    uint64_t self;       // samples taken at the line
    uint64_t total;      // and in what it called, each counted once
    uint32_t last_stack; // that was counted
};

struct line_costs {
    ARRAY(struct line_cost) lines; // those with samples, in no order
    uint64_t samples;              // in any file
};

// Release `lines` with ARRAY_FREE().
struct line_costs line_costs_compute(struct trace *trace, const struct trace_filter *filter,
                                     const char *file);
