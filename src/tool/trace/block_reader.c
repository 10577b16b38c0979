// Finds and loads the blocks of a file that may be cut or damaged anywhere.
#include "trace/reader_internal.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

#include <inttypes.h>

// Up to this size all checksums are verified on opening, so that every command tells of all
// damage. In a larger file a block is verified when it is read.
enum { VERIFY_ALL_BYTES = 256 << 20 };

static size_t read_at(struct trace *trace, uint64_t offset, void *data, size_t size) {
    if (trace->file_lock)
        pthread_mutex_lock(trace->file_lock);
    bool is_there = size && fseeko(trace->file, (off_t)offset, SEEK_SET) == 0;
    size = is_there ? fread(data, 1, size, trace->file) : 0;
    if (trace->file_lock)
        pthread_mutex_unlock(trace->file_lock);
    return size;
}

static const char *content_of(unsigned type) {
    if (type == BLOCK_ZONES)
        return "zones";
    if (type == BLOCK_HEAP)
        return "heap events";
    if (type >= TRACE_TABLE_LIMIT)
        return "summaries";
    return type < TRACE_FIRST_EVENT_TABLE ? "definitions" : "events";
}

void block_mark_damaged(struct trace *trace, struct block *block) {
    if (block->damaged)
        return;
    block->damaged = true;
    const struct block_header *header = &block->header;
    char range[96] = "";
    if (header->type >= TRACE_FIRST_EVENT_TABLE)
        snprintf(range, sizeof range, " from %s to %s", format_duration(header->first_ns).text,
                 format_duration(header->last_ns).text);
    ARRAY_PUSH(&trace->warnings,
               string_format("skipped a damaged block at byte %" PRIu64 ", with %s%s",
                             block->offset, content_of(header->type), range));
}

static bool read_payload(struct trace *trace, struct block *block, struct bytes *payload) {
    if (block->damaged)
        return false;
    if (block->payload) {
        payload->count = 0;
        bytes_put(payload, block->payload, block->header.size);
        return true;
    }
    ARRAY_RESERVE(payload, block->header.size);
    payload->count =
        read_at(trace, block->offset + BLOCK_HEADER_BYTES, payload->items, block->header.size);
    if (payload->count != block->header.size ||
        block_checksum(payload->items, payload->count) != block->header.checksum)
        block_mark_damaged(trace, block);
    return !block->damaged;
}

bool block_load(struct trace *trace, struct block *block, struct block_loader *loader) {
    if (trace_is_interrupted(trace))
        return false;
    trace->events_loaded += block->header.count;
    if (read_payload(trace, block, &loader->payload) &&
        !columns_unpack(&loader->unpacker, &loader->payload))
        block_mark_damaged(trace, block);
    return !block->damaged;
}

bool block_lacks_column(struct trace *trace, struct block *block, unsigned column) {
    if (!block->knows_columns && !block->payload) {
        uint8_t start[COLUMN_SIZES_BYTES];
        size_t size = read_at(trace, block->offset + BLOCK_HEADER_BYTES, start,
                              min_u64(sizeof start, block->header.size));
        block->empty_columns = columns_find_empty(byte_reader_of(start, size));
        block->knows_columns = true;
    }
    return block->empty_columns >> column & 1;
}

uint64_t trace_events_loaded(const struct trace *trace) {
    return trace->events_loaded;
}

void block_loader_free(struct block_loader *loader) {
    ARRAY_FREE(&loader->payload);
    column_unpacker_free(&loader->unpacker);
}

bool block_is_selected(const struct trace *trace, const struct block *block,
                       const struct trace_filter *filter) {
    const struct block_header *header = &block->header;
    return header->first_ns < filter->to_ns && header->last_ns >= filter->from_ns &&
           (!header->track ||
            trace_filter_has_thread(filter, checked_id(trace, TRACE_THREADS, header->track)));
}

// The offset of the first intact header from `offset` on, or the size of the file.
static uint64_t find_header(struct trace *trace, uint64_t offset) {
    uint8_t window[16 << 10];
    struct block_header header;
    while (offset + BLOCK_HEADER_BYTES <= trace->file_size) {
        size_t size =
            read_at(trace, offset, window, min_u64(sizeof window, trace->file_size - offset));
        if (size < BLOCK_HEADER_BYTES)
            break;
        for (size_t i = 0; i + BLOCK_HEADER_BYTES <= size; i++, offset++)
            if (block_header_decode(window + i, &header))
                return offset;
    }
    return trace->file_size;
}

// Returns the offset at which to go on.
static uint64_t scan_block(struct trace *trace, uint64_t offset) {
    uint8_t bytes[BLOCK_HEADER_BYTES];
    struct block block = {.offset = offset};
    if (offset + sizeof bytes > trace->file_size ||
        read_at(trace, offset, bytes, sizeof bytes) != sizeof bytes)
        return trace->file_size;
    if (!block_header_decode(bytes, &block.header)) {
        uint64_t next = find_header(trace, offset + 1);
        ARRAY_PUSH(&trace->warnings,
                   string_format("skipped a damaged block at byte %" PRIu64 ", %s long", offset,
                                 format_size(next - offset).text));
        return next;
    }
    uint64_t end = offset + BLOCK_HEADER_BYTES + block.header.size;
    if (end <= trace->file_size) {
        ARRAY_PUSH(&trace->blocks, block);
        trace->finished |= block.header.type == BLOCK_END;
        trace->end_ns = max_i64(trace->end_ns, block.header.last_ns);
    }
    return end;
}

void blocks_scan(struct trace *trace) {
    for (uint64_t offset = FILE_HEADER_BYTES; offset < trace->file_size;)
        offset = scan_block(trace, offset);
    if (trace->file_size <= VERIFY_ALL_BYTES) {
        struct bytes payload = {0};
        ARRAY_EACH (block, &trace->blocks)
            read_payload(trace, block, &payload);
        ARRAY_FREE(&payload);
    }
    if (!trace->finished)
        ARRAY_PUSH(&trace->warnings,
                   string_format("the trace is incomplete: it was cut short, or its recorder was "
                                 "killed or is still running; it has events up to %s",
                                 format_duration(trace->end_ns).text));
}
