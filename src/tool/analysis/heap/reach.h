// Whether the program could still reach a block when it exited, and why that may be unknown.
#pragma once

#include "base/map.h"
#include "trace/heap.h"

// What the scan found, except that the loader's blocks are never lost: it keeps some for threads
// that have ended. `cache` starts zeroed, and is released with map_free().
enum trace_reach block_reach(const struct trace *trace, const struct trace_allocation *block,
                             struct map *cache);
// For a block that was left with REACH_UNSCANNED or REACH_UNKNOWN. It lasts as long as the trace.
const char *why_unscanned(const struct trace *trace, uint32_t process,
                          const struct trace_allocation *block);
