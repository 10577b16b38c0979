// Replays the heap blocks of one process.
#pragma once

#include "trace/heap_codec.h"
#include "trace/live_blocks.h"
#include "trace/reader_internal.h"

// Zero-initialised but for `trace`, `blocks` and `event.process` it is ready.
struct heap_decoder {
    struct trace *trace;
    ARRAY(struct block *) blocks; // the process's, in the order of the file
    struct trace_heap_event event;

    bool has_gaps; // a block was lost
    size_t next_block, drained;
    uint64_t blocks_seen, allocations;
    struct live_blocks live;
    struct map models; // by pool

    // Of the block being read.
    struct block *block;
    struct block_loader loader;
    uint32_t thread, pool;
    uint64_t last_freed;
};

// Gives each heap block of the process, or with 0 of all, to the decoder that the map has for its
// track, and adds those that are missing.
void heap_decoders_gather(struct trace *trace, uint32_t process, struct map *decoders);
// Fills `event`. False at the end.
bool heap_decoder_next(struct heap_decoder *decoder);
void heap_decoder_release(struct heap_decoder *decoder);
