// Turns one process's paired heap events into blocks. It belongs to a heap stream, and is used on
// that stream's thread.
#pragma once

#include "trace/block.h"
#include "trace/heap/heap_codec.h"
#include "trace/heap_writer.h"

// Zero-initialised but for `writer` and `process` it is ready.
struct heap_encoder {
    struct trace_writer *writer;
    uint32_t process;
    uint64_t blocks, allocations; // so far, which are also the next ones' numbers
    int64_t time_ns;              // of the last event

    // Of the block being made.
    struct block_header header; // its `count` is of allocations
    struct bytes columns[HEAP_COLUMNS];
    uint32_t thread, pool;
    uint64_t last_freed;
};

// Returns the allocation's number.
uint64_t heap_encode_allocation(struct heap_encoder *encoder, struct address_model *model,
                                const struct heap_event *event);
// Takes only the time and the thread from `event`.
void heap_encode_free(struct heap_encoder *encoder, const struct heap_event *event,
                      uint64_t number);
// A scan has seen the first `allocations`, and found them reachable.
void heap_encode_scan(struct heap_encoder *encoder, uint64_t allocations);
// Except for this one, which is REACH_LOST or REACH_UNKNOWN.
void heap_encode_reach(struct heap_encoder *encoder, uint64_t number, enum trace_reach reach);
// Writes the block, if there is one.
void heap_encoder_flush(struct heap_encoder *encoder);
