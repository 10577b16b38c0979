// Loads the blocks of a file that may be damaged anywhere.
#include "trace/reader_internal.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

#include <inttypes.h>

size_t trace_read_at(struct trace *trace, uint64_t offset, void *data, size_t size) {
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

bool block_verify(struct trace *trace, struct block *block, struct bytes *payload) {
    if (block->damaged)
        return false;
    if (block->payload) {
        payload->count = 0;
        bytes_put(payload, block->payload, block->header.size);
        return true;
    }
    ARRAY_RESERVE(payload, block->header.size);
    payload->count = trace_read_at(trace, block->offset + BLOCK_HEADER_BYTES, payload->items,
                                   block->header.size);
    if (payload->count != block->header.size ||
        block_checksum(payload->items, payload->count) != block->header.checksum)
        block_mark_damaged(trace, block);
    return !block->damaged;
}

bool block_load(struct trace *trace, struct block *block, struct block_loader *loader) {
    if (trace_is_interrupted(trace))
        return false;
    trace->events_loaded += block->header.count;
    if (block_verify(trace, block, &loader->payload) &&
        !columns_unpack(&loader->unpacker, &loader->payload))
        block_mark_damaged(trace, block);
    return !block->damaged;
}

bool block_lacks_column(struct trace *trace, struct block *block, unsigned column) {
    if (!block->empty_columns && !block->payload) {
        uint8_t start[COLUMN_SIZES_BYTES];
        size_t size = trace_read_at(trace, block->offset + BLOCK_HEADER_BYTES, start,
                                    min_u64(sizeof start, block->header.size));
        block->empty_columns = columns_find_empty(byte_reader_of(start, size)) | UINT32_C(1) << 31;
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
