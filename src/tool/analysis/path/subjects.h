// Finds the stretches of time that `weft why` is asked about.
#pragma once

#include "analysis/async/flows.h"

enum subject_kind { SUBJECT_COMMAND, SUBJECT_ZONE, SUBJECT_FRAME, SUBJECT_SPAN, SUBJECT_FLOW };

struct subject {
    int64_t start_ns, dur_ns;
    uint32_t thread; // on which it ended; never a fiber
    // Of a flow; they belong to the `struct subjects`.
    const struct flow_step *steps;
    size_t step_count;
};

struct subject_list {
    struct subject *items;
    size_t count, capacity;
};

// Without `has_time`, `slowest` or `above_ns` it asks for the slowest.
struct subject_query {
    enum subject_kind kind;
    const char *name;
    struct trace_filter filter;
    bool has_time;
    int64_t at_ns;
    size_t slowest;
    int64_t above_ns;
};

static inline bool query_is_of_tail(const struct subject_query *query) {
    return query->slowest || query->above_ns;
}

struct subjects {
    struct subject_list chosen;  // the slowest first
    struct subject_list typical; // some around the median, if a tail was asked for
    uint64_t count;              // of that name
    struct flows flows;
};

struct subjects subjects_find(struct trace *trace, const struct subject_query *query);
// For one that the caller has found. `track` may be a fiber.
struct subjects subjects_of_one(struct trace *trace, uint32_t track, int64_t start_ns,
                                int64_t dur_ns);
void subjects_free(struct subjects *subjects);
