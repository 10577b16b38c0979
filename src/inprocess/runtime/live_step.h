// What stacks need of a system's unwinding tables and of its loader.
#pragma once

#include "unwind/unwind.h"

// Makes a frame of the calling thread its caller, and keeps the rule in `live_rules`.
enum unwind_result live_step(struct unwind_bytes stack, struct unwind_frame *frame);
// Has what is known of addresses forgotten when a library is unloaded. May take the loader's lock.
void live_watch_unloading(void);
