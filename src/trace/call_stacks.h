// Gives waits that have no stack from the kernel that of the blocking call around them.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

// Zero-initialised it is ready, and loads the calls when they are first needed.
struct call_stacks {
    bool is_loaded;
    ARRAY(struct trace_blocking_call) calls; // by thread and then time
};

void call_stacks_fill_in(struct call_stacks *stacks, struct trace *trace, struct trace_wait *wait);
