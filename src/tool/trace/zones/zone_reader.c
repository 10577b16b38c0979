#include "trace/zones/zone_reader.h"

bool zone_reader_load(struct zone_reader *reader, struct block *block) {
    if (!block_load(reader->trace, block, &reader->loader))
        return false;
    reader->block = block;
    zone_decoder_start(&reader->decoder, reader->loader.unpacker.columns);
    return true;
}

struct block *zone_block_summary(const struct trace *trace, struct block *zones) {
    struct block *next = zones + 1;
    bool found = zones != ARRAY_LAST(&trace->zone_blocks) &&
                 next->header.type == BLOCK_SITE_SUMMARY &&
                 next->offset == zones->offset + BLOCK_HEADER_BYTES + zones->header.size;
    return found ? next : NULL;
}

struct block *zone_reader_load_summary(struct zone_reader *reader, struct block *zones,
                                       const struct trace_filter *range, uint32_t skipped) {
    struct block *block = zone_block_summary(reader->trace, zones);
    if (!block || zones->header.first_ns < range->from_ns || zones->header.last_ns >= range->to_ns)
        return NULL;
    reader->loader.unpacker.skipped = skipped;
    bool is_loaded = block_load(reader->trace, block, &reader->loader);
    reader->loader.unpacker.skipped = 0;
    return is_loaded ? block : NULL;
}

bool zone_reader_next_run(struct zone_reader *reader) {
    struct zone_decoder *decoder = &reader->decoder;
    bool found = zone_decoder_next_run(decoder);
    if (decoder->failed)
        block_mark_damaged(reader->trace, reader->block);
    decoder->track = checked_id(reader->trace, TRACE_THREADS, decoder->track);
    return found;
}

size_t zone_reader_read(struct zone_reader *reader) {
    return zone_reader_read_up_to(reader, ZONE_BATCH);
}

size_t zone_reader_read_up_to(struct zone_reader *reader, size_t most) {
    size_t count = zone_decoder_read(&reader->decoder, reader->zones, most);
    for (size_t i = 0; i < count; i++) {
        reader->zones[i].site = checked_id(reader->trace, TRACE_SITES, reader->zones[i].site);
        reader->zones[i].stack = checked_id(reader->trace, TRACE_STACKS, reader->zones[i].stack);
    }
    if (reader->marks_reentries)
        reentries_mark(&reader->reentries, reader->trace, reader->zones, count,
                       reader->decoder.open.items);
    return count;
}

struct trace_zone zone_reader_abandon(struct zone_reader *reader, int64_t end_ns) {
    struct trace_zone zone = zone_decoder_abandon(&reader->decoder, end_ns);
    zone.site = checked_id(reader->trace, TRACE_SITES, zone.site);
    return zone;
}

void zone_reader_free(struct zone_reader *reader) {
    block_loader_free(&reader->loader);
    zone_decoder_free(&reader->decoder);
    reentries_free(&reader->reentries);
}
