// A block in memory, as a writer without a file makes them. Its content never changes, so any
// number of threads may share it.
#pragma once

#include "trace/block.h"
#include "trace/writer.h"

#include <stdatomic.h>

struct held_block {
    atomic_uint references;
    struct block_header header;
    uint8_t payload[];
};

// Owns a reference to each.
struct held_blocks {
    struct held_block **items;
    size_t count, capacity;
};

void held_blocks_add(struct held_blocks *blocks, struct block_header header, const void *payload);
// Adds a reference of its own.
void held_blocks_share(struct held_blocks *blocks, struct held_block *block);
void held_block_release(struct held_block *block);
void held_blocks_free(struct held_blocks *blocks);

// What a writer without a file has written since the previous call.
struct held_blocks trace_writer_take_blocks(struct trace_writer *writer);
// Closes such a writer, and adds what it has written to `blocks`.
void trace_writer_close_into(struct trace_writer *writer, struct held_blocks *blocks);

// The blocks must outlast the trace.
struct trace *trace_open_blocks(const struct held_blocks *blocks, int64_t end_ns);
// The same for some tables of definitions. Their references to other tables stay unchecked.
struct trace *trace_open_excerpt(const struct held_blocks *blocks);
