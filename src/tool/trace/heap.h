// Reading the heap: a replay of each process's allocations and frees.
//
// Memory follows the blocks that are live at once, in the processes that are live at once.
#pragma once

#include "trace/reader.h"

#include <math.h>

struct trace_allocation {
    int64_t time_ns;
    uint64_t address, size;
    uint32_t thread, pool, stack;
    bool has_address;  // false, with an address of 0, after a damaged part of the file
    bool is_remainder; // what a partial release left of an earlier block: no call allocated it
    uint8_t reach;     // enum trace_reach; known by the block's second event
};

// How many blocks a sampled one stands for.
static inline double heap_block_weight(uint64_t sample_bytes, uint64_t size) {
    return sample_bytes && size ? -1 / expm1(-(double)size / (double)sample_bytes) : 1;
}

enum trace_heap_change {
    HEAP_ALLOCATED,
    HEAP_FREED,
    HEAP_LEFT, // the process ended, or the trace did, and the block was never freed
};

struct trace_heap_event {
    enum trace_heap_change change;
    int64_t time_ns;
    uint32_t process;
    uint32_t thread; // that allocated or freed; 0 for HEAP_LEFT
    const struct trace_allocation *block;
};

// Events come in order of time, and each block has two: it is allocated, then freed or left.
// `process` is 0 for all of them.
struct trace_heap;
struct trace_heap *trace_heap_open(struct trace *trace, uint32_t process);
// Valid until the next call; NULL at the end.
const struct trace_heap_event *trace_heap_next(struct trace_heap *heap);
void trace_heap_close(struct trace_heap *heap);

// The blocks in the whole trace, without reading them.
uint64_t trace_allocation_count(const struct trace *trace);
