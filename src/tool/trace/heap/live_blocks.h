// A process's live blocks, by the numbers of their allocations. Zero-initialised it is empty.
//
// They lie in order in one array, from which freed ones are swept now and then. A free is mostly
// of a recent block or of a neighbour of the last one, so lookups stay in the cache.
#pragma once

#include "base/array.h"
#include "trace/heap.h"

struct live_blocks {
    ARRAY(uint64_t) numbers; // ascending; shifted left, above a bit that says "freed"
    ARRAY(struct trace_allocation) blocks;
    size_t freed, last_found;
};

// `number` must be higher than all before. Pointers stay valid until the next block is added.
struct trace_allocation *live_blocks_add(struct live_blocks *live, uint64_t number);
// These give NULL if there is no such live block.
struct trace_allocation *live_blocks_find(struct live_blocks *live, uint64_t number);
const struct trace_allocation *live_blocks_remove(struct live_blocks *live, uint64_t number);
// Removes the oldest block from `*position` on, which starts at 0. NULL if there is none.
const struct trace_allocation *live_blocks_drain(struct live_blocks *live, size_t *position);
// Those from `number` on become REACH_NEWER, and the others REACH_REACHABLE.
void live_blocks_set_scanned(struct live_blocks *live, uint64_t number);
struct live_blocks live_blocks_copy(const struct live_blocks *live);
void live_blocks_free(struct live_blocks *live);
