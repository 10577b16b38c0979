// What counts say of the code that they are of.
#pragma once

#include "analysis/events/event_profile.h"

// Each is NAN where an event was not measured, or has too few samples.
struct rates {
    double per_cycle;                   // instructions
    double cache_misses, branch_misses; // for a thousand instructions
};

struct rates rates_of(const struct counted_events *events, const struct tally *tally);
// "memory", "branches", "instructions" or "latency"; NULL if that cannot be told.
const char *limit_of_rates(struct rates rates);
