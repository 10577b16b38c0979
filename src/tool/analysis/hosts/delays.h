// What messages between hosts say of their clocks. A message arrives after it was sent, so each
// gives a bound on the difference.
#pragma once

#include "trace/cut.h"

struct delays {
    size_t hosts;
    double *least_ns; // by sender and receiver: the shortest delay by their clocks, or INFINITY
};

static inline double *delay_between(const struct delays *delays, size_t sender, size_t receiver) {
    return &delays->least_ns[sender * delays->hosts + receiver];
}

// Both lower the delays by what the parts show at their present starts.
void delays_add_connections(struct delays *delays, const struct merge_part *parts, size_t count);
void delays_add_flows(struct delays *delays, const struct merge_part *parts, size_t count);
