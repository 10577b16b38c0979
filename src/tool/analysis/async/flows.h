// Joins the steps of one name and id into flows, and sums those up.
#pragma once

#include "analysis/distribution.h"
#include "base/array.h"

struct flow_step {
    const char *name;
    uint64_t id;
    int64_t time_ns;
    int64_t since_ns; // the flow's previous step, or 0
    uint32_t flow;    // from 1, in the order of their first steps
    uint32_t step;    // from 0
    uint32_t role;    // enum trace_step
    uint32_t thread, fiber;
    uint32_t site; // of the zone around it; 0 until flows_find_zones()
};

// The thread or fiber on whose track a step is drawn.
static inline uint32_t flow_step_track(const struct flow_step *step) {
    return step->fiber ? step->fiber : step->thread;
}

struct flows {
    struct flow_step *items; // by flow and step
    size_t count, capacity;
};

// Always those of the whole trace, so that no filter changes a flow's number.
struct flows flows_load(struct trace *trace);
void flows_find_zones(struct flows *flows, struct trace *trace);

// Whole flows of one name, or the part of them between two zones.
struct flow_stat {
    const char *name;
    const char *from, *to; // NULL outside any zone
    struct distribution durations;
    uint64_t incomplete; // flows that lack their beginning or end, and are not in `durations`
    uint64_t crossings;  // into another process
    uint32_t longest_flow;
    int64_t longest_start_ns;
};

struct flow_stat_list {
    struct flow_stat *items; // the largest total first
    size_t count, capacity;
};

struct flow_stats {
    struct flow_stat_list names, hops;
};

// Of the flows whose first step the filter selects.
struct flow_stats flow_stats_compute(struct trace *trace, const struct trace_filter *filter);
void flow_stats_free(struct flow_stats *stats);
