// Gives each sample to the innermost zone that was open on its thread.
#pragma once

#include "analysis/cpu/cpu_profile.h"

// The samples taken while a zone of one name was the innermost.
struct zone_cpu {
    const char *name; // NULL for the samples outside any zone
    struct cost cost;
    uint32_t hottest_function; // of the profile's call tree
    int64_t hottest_ns;
};

struct zone_cpus {
    struct zone_cpu *items;
    size_t count, capacity;
};

// The largest first. `profile` must be of the same filter. Release with ARRAY_FREE().
struct zone_cpus zone_cpus_compute(struct trace *trace, const struct trace_filter *filter,
                                   struct cpu_profile *profile);
