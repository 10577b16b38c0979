// Finds the blocks of a file that may be cut or damaged anywhere.
#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "trace/file_index.h"
#include "trace/reader_internal.h"

#include <inttypes.h>
#include <string.h>

// Up to this size all checksums are verified on opening, so that every command tells of all
// damage. In a larger file a block is verified when it is read.
enum { VERIFY_ALL_BYTES = 256 << 20, WINDOW_BYTES = 16 << 10 };

static uint64_t end_of(const struct block *block) {
    return block->offset + BLOCK_HEADER_BYTES + block->header.size;
}

void blocks_add(struct trace *trace, struct block block) {
    unsigned type = block.header.type;
    if (type == BLOCK_ZONES || type == BLOCK_SITE_SUMMARY || type == BLOCK_TILE) {
        if (trace->zone_blocks.count % BLOCKS_PER_SPAN == 0)
            ARRAY_PUSH(&trace->zone_spans, (struct block_header){BLOCK_EMPTY_RANGE});
        block_cover(ARRAY_LAST(&trace->zone_spans), block.header.first_ns, block.header.last_ns);
        ARRAY_PUSH(&trace->zone_blocks, block);
    } else if (type != BLOCK_INDEX) {
        ARRAY_PUSH(&trace->blocks, block);
    }
}

void blocks_free(struct blocks *blocks) {
    ARRAY_EACH (block, blocks) {
        if (block->ends)
            ARRAY_FREE(&block->ends->early_rows);
        free(block->ends);
    }
    ARRAY_FREE(blocks);
}

static void add_from_file(struct trace *trace, struct block block) {
    blocks_add(trace, block);
    trace->amendment_offset = block.header.type == BLOCK_END ? block.offset : end_of(&block);
    trace->finished |= block.header.type == BLOCK_END;
    trace->end_ns = max_i64(trace->end_ns, block.header.last_ns);
}

// The offset of the first intact header from `offset` on, or the size of the file.
static uint64_t find_header(struct trace *trace, uint64_t offset) {
    uint8_t window[WINDOW_BYTES];
    struct block_header header;
    while (offset + BLOCK_HEADER_BYTES <= trace->file_size) {
        size_t size =
            trace_read_at(trace, offset, window, min_u64(sizeof window, trace->file_size - offset));
        if (size < BLOCK_HEADER_BYTES)
            break;
        for (size_t i = 0; i + BLOCK_HEADER_BYTES <= size; i++, offset++)
            if (block_header_decode(window + i, &header))
                return offset;
    }
    return trace->file_size;
}

static bool read_header(struct trace *trace, struct block *block) {
    uint8_t bytes[BLOCK_HEADER_BYTES];
    return trace_read_at(trace, block->offset, bytes, sizeof bytes) == sizeof bytes &&
           block_header_decode(bytes, &block->header);
}

// Returns the offset at which to go on.
static uint64_t scan_block(struct trace *trace, uint64_t offset) {
    struct block block = {.offset = offset};
    if (offset + BLOCK_HEADER_BYTES > trace->file_size)
        return trace->file_size;
    if (!read_header(trace, &block)) {
        uint64_t next = find_header(trace, offset + 1);
        ARRAY_PUSH(&trace->warnings,
                   string_format("skipped a damaged block at byte %" PRIu64 ", %s long", offset,
                                 format_size(next - offset).text));
        return next;
    }
    if (end_of(&block) <= trace->file_size)
        add_from_file(trace, block);
    return end_of(&block);
}

static bool find_last_index(struct trace *trace, struct block *index) {
    static const char start[] = {'w', 'b', 'l', 'k', (char)BLOCK_INDEX, 0};
    uint8_t window[WINDOW_BYTES];
    for (uint64_t end = trace->file_size;
         end > FILE_INDEX_SPACING && trace->file_size - end < 2 * (uint64_t)FILE_INDEX_SPACING;
         end -= sizeof window - sizeof start) {
        size_t size = trace_read_at(trace, end - sizeof window, window, sizeof window);
        const uint8_t *found = memmem(window, size, start, sizeof start);
        *index = (struct block){.offset = end - sizeof window + (found ? found - window : 0)};
        if (found && read_header(trace, index) && end_of(index) <= trace->file_size)
            return true;
    }
    return false;
}

// Each index tells how many bytes its blocks take, and the first of them is the previous index.
// Gives none unless they lead to the start of the file.
static struct blocks find_indexes(struct trace *trace) {
    struct blocks indexes = {0};
    struct block index;
    for (bool is_found = find_last_index(trace, &index);
         is_found && index.header.type == BLOCK_INDEX && index.header.count &&
         index.header.count < index.offset;) {
        ARRAY_PUSH(&indexes, index);
        if ((index.offset -= index.header.count) == FILE_HEADER_BYTES)
            return indexes;
        is_found = read_header(trace, &index);
    }
    indexes.count = 0;
    return indexes;
}

// Returns the offset up to which it has added the blocks.
static uint64_t add_indexed(struct trace *trace, struct block *index, struct block_loader *loader) {
    struct block block = {.offset = index->offset - index->header.count};
    if (!block_load(trace, index, loader))
        return block.offset;
    for (int64_t time_ns = 0; file_index_next(loader->unpacker.columns, &time_ns, &block.header) &&
                              end_of(&block) <= index->offset;
         block.offset = end_of(&block))
        add_from_file(trace, block);
    return block.offset;
}

static void verify_all(struct trace *trace, struct blocks *blocks) {
    struct bytes payload = {0};
    ARRAY_EACH (block, blocks)
        block_verify(trace, block, &payload);
    ARRAY_FREE(&payload);
}

void blocks_scan(struct trace *trace) {
    struct blocks indexes = find_indexes(trace);
    struct block_loader loader = {0};
    trace->amendment_offset = trace->file_size;
    for (uint64_t offset = FILE_HEADER_BYTES; offset < trace->file_size;) {
        struct block *index = indexes.count ? ARRAY_LAST(&indexes) : NULL;
        if (index && offset == index->offset - index->header.count) {
            offset = add_indexed(trace, index, &loader);
            indexes.count--;
        } else {
            offset = scan_block(trace, offset);
        }
    }
    block_loader_free(&loader);
    ARRAY_FREE(&indexes);
    if (trace->file_size <= VERIFY_ALL_BYTES) {
        verify_all(trace, &trace->blocks);
        verify_all(trace, &trace->zone_blocks);
    }
    if (!trace->finished)
        ARRAY_PUSH(&trace->warnings,
                   string_format("the trace is incomplete: it was cut short, or its recorder was "
                                 "killed or is still running; it has events up to %s",
                                 format_duration(trace->end_ns).text));
}
