// What threads were still waiting for when the recording ended.
#pragma once

#include "analysis/waits/blocking_call.h"
#include "analysis/waits/lock_waits.h"

struct deadlocked_wait {
    uint32_t deadlock; // from 1
    struct lock_wait wait;
};

// Threads that are blocked in one place.
struct blocked_group {
    struct blocking_call call;
    uint32_t thread, threads; // the first has waited the longest
    int64_t start_ns, dur_ns; // of its wait
    uint32_t stack;
    bool is_idle;
    const struct lock_wait *lock; // or NULL
};

struct hangs {
    struct lock_waits locks; // that never ended
    // In each deadlock, a wait is followed by that of its holder.
    ARRAY(struct deadlocked_wait) deadlocked;
    // Those that have a stack and have waited for long, but are in no deadlock. Idle ones last.
    ARRAY(struct blocked_group) groups;
};

// A deadlock counts if the filter has one of its threads.
struct hangs hangs_find(struct trace *trace, const struct trace_filter *filter);
void hangs_free(struct hangs *hangs);
