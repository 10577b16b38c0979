// Samples by line of source. Their weight is CPU time, unless they count an event.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "trace/reader.h"

// The samples' weights by stack. That of stack 0 has no stack.
struct map weights_by_stack(struct trace *trace, const struct trace_filter *filter);

struct line_cost {
    const char *file, *function; // the second of the costliest stack
    uint32_t line;
    int64_t self;        // at the line
    int64_t total;       // and in what it called, counted once
    uint32_t last_stack; // that was counted
    int64_t largest;     // of a stack
};

struct line_costs {
    ARRAY(struct line_cost) lines; // those with samples, in no order
    int64_t all;                   // anywhere
    int64_t self, total;           // of what was chosen, also where it has no line
};

// Both are strings of the trace's, or NULL for any.
struct line_choice {
    const char *file, *function;
};

// Release `lines` with ARRAY_FREE().
struct line_costs line_costs_compute(const struct trace *trace, const struct map *by_stack,
                                     struct line_choice choice);
