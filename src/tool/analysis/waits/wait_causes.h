// The blocked time in a few rows: by what it waits for, if that is known, and by
// the call and the function that made it.
#pragma once

#include "analysis/waits/wait_profile.h"

struct wait_cause {
    struct blocking_call call; // of its longest place
    struct cost cost;
    int64_t longest_ns, longest_start_ns;
    uint32_t longest_thread;
};

struct wait_causes {
    struct wait_cause *items; // the most time first; release with ARRAY_FREE()
    size_t count, capacity;
    int64_t total_ns; // of those that have a stack
};

struct wait_causes wait_causes_of(const struct trace *trace, const struct wait_profile *profile);
// Only locks, and what may serve as one.
struct wait_causes wait_causes_among_locks(const struct trace *trace,
                                           const struct wait_profile *profile);
