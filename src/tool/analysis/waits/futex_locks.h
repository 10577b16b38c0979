// Tells which futexes and semaphores serve as locks. The evidence is that of the whole trace.
#pragma once

#include "trace/reader.h"

// One does if the function that waits for it says so by its name, or if those who wake its waiters
// mostly have taken it, or waited for it, themselves.
bool futex_serves_as_lock(struct trace *trace, uint64_t object);
bool trace_has_futex_locks(struct trace *trace);
