// The arrows of flows, each from one step to the next.
#pragma once

#include "analysis/async/flows.h"

struct hop {
    const struct flow_step *to; // from the step before it
};

struct hops {
    struct hop *items;
    size_t count, capacity;
};

// The number of the flow that has a step there, or 0.
uint32_t flow_at(const struct flows *flows, uint32_t track, int64_t time_ns);
// Those that overlap the range. If they are more than `most`, only the first of the chosen flow.
struct hops hops_in(const struct flows *flows, const struct trace_filter *range, uint32_t chosen,
                    size_t most);
