// Completes waits that have no stack from the kernel, from the blocking call around them.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct known_call {
    struct trace_blocking_call row;
    int64_t first_wait_ns; // the earliest seen in it so far
};

// Zero-initialised it is ready, and loads the calls when they are first needed.
struct wait_stacks {
    bool is_loaded;
    ARRAY(struct known_call) calls; // by thread and then time
    int64_t longest_timed_out_ns;
};

// Gives the wait its stack. If the call's timeout ended the wait, also splits it: see wait_split().
bool wait_stacks_fill_in(struct wait_stacks *stacks, struct trace *trace, struct trace_wait *wait,
                         struct trace_wait *rest);
// How long after the start of a stored wait its rest may start.
int64_t wait_stacks_reach_ns(struct wait_stacks *stacks, struct trace *trace);
