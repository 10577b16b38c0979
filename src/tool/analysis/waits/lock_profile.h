// The time that threads lost to each lock, by where they waited and by who held it.
#pragma once

#include "analysis/trees/call_tree.h"
#include "analysis/waits/lock_waits.h"

// Waits that have something in common.
struct lock_group {
    struct cost cost;
    struct lock_wait longest;
};

struct lock_groups {
    struct lock_group *items; // the most time first
    size_t count, capacity;
};

struct lock_stat {
    struct lock_group all;
    uint32_t thread_count;      // that waited
    struct lock_groups waiters; // by stack
    struct lock_groups holders; // by the stack of the release, or else by where it was taken
};

struct lock_profile {
    ARRAY(struct lock_stat) locks; // the most time first
    struct cost total;
};

struct lock_profile lock_profile_compute(struct trace *trace, const struct trace_filter *filter);
void lock_profile_free(struct lock_profile *profile);
