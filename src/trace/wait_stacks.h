// Gives waits that have no stack from the kernel that of the blocking call around them.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

// Zero-initialised it is ready, and loads the calls when they are first needed.
struct wait_stacks {
    bool is_loaded;
    ARRAY(struct trace_blocking_call) calls; // by thread and then time
};

void wait_stacks_fill_in(struct wait_stacks *stacks, struct trace *trace, struct trace_wait *wait);
