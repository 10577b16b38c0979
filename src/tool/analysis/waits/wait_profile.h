// Where threads waited and for how long, with the waits of idle threads set apart.
#pragma once

#include "analysis/trees/call_tree.h"
#include "analysis/waits/blocking_call.h"
#include "analysis/waits/wait_index.h"

// Blocking waits with the same call, caller and zone; without stacks, of threads of the same name.
struct wait_place {
    struct blocking_call call;
    uint32_t point;          // equal for stacks that read the same
    const char *zone;        // the innermost, or NULL
    const char *thread_name; // NULL if it differs among the threads
    bool is_idle;
    struct cost cost;
    uint32_t thread_count;
    int64_t longest_ns, longest_start_ns;
    uint32_t longest_thread, longest_stack;
    uint32_t waker; // the thread that ended the most time of them, or 0
    int64_t waker_ns;
};

struct thread_time {
    uint32_t thread;
    int64_t running_ns, preempted_ns, blocked_ns, idle_ns; // they add up to its life in the range
    uint64_t waits;
    uint64_t migrations; // from one CPU to another
};

struct wait_profile {
    ARRAY(struct wait_place) places;   // those that are not idle first, then the longest
    size_t busy_places;                // how many are not idle
    ARRAY(struct thread_time) threads; // the most time lost first
    struct thread_time total;
    struct call_tree calls; // finished; of the blocking waits that have a stack and are not idle
    bool lacks_switches;    // only libc's calls were seen to wait
    uint64_t stacks;        // how many waits have one
};

// Waits count as far as they lie within the filter's range.
struct wait_profile wait_profile_compute(struct trace *trace, const struct trace_filter *filter);
void wait_profile_free(struct wait_profile *profile);
