// Where the recording fell short: what it lost, and when it held the program up.
#pragma once

#include "base/interner.h"
#include "trace/reader.h"

struct stall_totals {
    uint64_t count;
    int64_t total_ns, longest_ns;
};

struct stall_totals stall_totals_compute(struct trace *trace, const struct trace_filter *filter);

struct loss_total {
    const char *kind;
    uint64_t count;
    int64_t first_ns, last_ns;
};

struct loss_totals {
    ARRAY(struct loss_total) kinds; // in order of first sight
    struct interner names;
};

// Of the whole trace: a loss is often noticed late, and its thread unknown.
struct loss_totals loss_totals_compute(struct trace *trace);
void loss_totals_free(struct loss_totals *totals);

// Why frees may be missing from the heap's events, once those have been read; or NULL.
const char *heap_doubt(struct trace *trace);
