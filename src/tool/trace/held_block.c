#include "trace/held_block.h"

#include "base/memory.h"
#include "trace/reader_internal.h"
#include "trace/writer_internal.h"

void held_blocks_add(struct held_blocks *blocks, struct block_header header, const void *payload) {
    struct held_block *block = memory_resize(NULL, 1, sizeof *block + header.size);
    atomic_init(&block->references, 1);
    block->header = header;
    memcpy(block->payload, payload, header.size);
    ARRAY_PUSH(blocks, block);
}

void held_blocks_share(struct held_blocks *blocks, struct held_block *block) {
    INVARIANT(atomic_load(&block->references));
    atomic_fetch_add(&block->references, 1);
    ARRAY_PUSH(blocks, block);
}

void held_block_release(struct held_block *block) {
    // Each holder's reads come before its decrement, and so before the last one's free().
    if (atomic_fetch_sub(&block->references, 1) == 1)
        free(block);
}

void held_blocks_free(struct held_blocks *blocks) {
    ARRAY_EACH (block, blocks)
        held_block_release(*block);
    ARRAY_FREE(blocks);
}

struct held_blocks trace_writer_take_blocks(struct trace_writer *writer) {
    INVARIANT(!writer->file);
    pthread_mutex_lock(&writer->lock);
    struct held_blocks blocks = writer->held;
    writer->held = (struct held_blocks){0};
    pthread_mutex_unlock(&writer->lock);
    return blocks;
}

void trace_writer_close_into(struct trace_writer *writer, struct held_blocks *blocks) {
    struct error ignored;
    trace_writer_flush(writer);
    ARRAY_EACH (block, &writer->held)
        held_blocks_share(blocks, *block);
    trace_writer_close(writer, 0, &ignored);
}

static struct trace *open_blocks(const struct held_blocks *blocks, int64_t end_ns,
                                 bool is_excerpt) {
    struct trace *trace = memory_zeroed(1, sizeof *trace);
    trace->is_excerpt = is_excerpt;
    trace->finished = true;
    trace->end_ns = end_ns;
    ARRAY_EACH (block, blocks)
        blocks_add(trace, (struct block){.header = (*block)->header, .payload = (*block)->payload});
    definitions_load(trace);
    return trace;
}

struct trace *trace_open_blocks(const struct held_blocks *blocks, int64_t end_ns) {
    return open_blocks(blocks, end_ns, false);
}

struct trace *trace_open_excerpt(const struct held_blocks *blocks) {
    return open_blocks(blocks, 0, true);
}
