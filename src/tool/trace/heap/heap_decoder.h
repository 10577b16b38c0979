// Replays the heap blocks of one process.
#pragma once

#include "trace/heap/heap_codec.h"
#include "trace/heap/live_blocks.h"
#include "trace/reader_internal.h"

// Zero-initialised but for `trace`, `blocks` and `event.process` it is ready.
struct heap_decoder {
    struct trace *trace;
    ARRAY(struct block *) blocks; // the process's, in the order of the file
    struct trace_heap_event event;

    bool has_gaps; // a block was lost
    bool is_scanned;
    size_t next_block, drained;
    uint64_t blocks_seen, allocations;
    uint64_t first_number; // of the allocation that the file last numbered 0
    int64_t time_ns;       // as the file has it; that of `event` never goes back
    struct live_blocks live;
    struct map models; // by pool

    // Of the block being read.
    struct block *block;
    struct block_loader loader;
    uint32_t thread, pool;
    uint64_t last_freed;
};

// Fills `event`. False at the end.
bool heap_decoder_next(struct heap_decoder *decoder);
void heap_decoder_release(struct heap_decoder *decoder);

// For a decoder with no `blocks`: reads the process's next block, and keeps only what it leaves.
void heap_decoder_skip(struct heap_decoder *decoder, struct block *block);
// Of such a decoder. Release it, and then free it.
struct heap_decoder *heap_decoder_copy(const struct heap_decoder *decoder);

// These are for a map of decoders by track. The first two add those that are missing.
struct heap_decoder *heap_decoder_of(struct map *decoders, struct trace *trace, uint32_t track);
// Gives each heap block of the process, or with 0 of all, to its decoder.
void heap_decoders_gather(struct trace *trace, uint32_t process, struct map *decoders);
void heap_decoders_free(struct map *decoders);
