// Streams zones one by one.
#include "trace/zones/zone_reader.h"

#include "base/memory.h"

enum selection { STARTING, OVERLAPPING, UNENDED };

struct trace_zones {
    struct zone_reader reader;
    struct trace_filter filter;
    enum selection selection;
    trace_block_test *is_wanted;     // or NULL
    trace_text_test *is_text_wanted; // or NULL
    void *context;
    size_t next_block;
    bool in_run, past_blocks;
    const struct trace_zone *batch;
    size_t next, count; // in the batch
};

static struct trace_zones *open_stream(struct trace *trace, const struct trace_filter *filter,
                                       enum selection selection) {
    struct trace_zones *zones = memory_zeroed(1, sizeof *zones);
    zones->reader.trace = trace;
    zones->filter = *filter;
    zones->selection = selection;
    zones->batch = zones->reader.zones;
    return zones;
}

struct trace_zones *trace_zones_open(struct trace *trace, const struct trace_filter *filter) {
    return open_stream(trace, filter, STARTING);
}

struct trace_zones *trace_zones_open_overlapping(struct trace *trace,
                                                 const struct trace_filter *filter) {
    return open_stream(trace, filter, OVERLAPPING);
}

struct trace_zones *trace_zones_open_unended(struct trace *trace,
                                             const struct trace_filter *filter) {
    return open_stream(trace, filter, UNENDED);
}

void trace_zones_skip_unless(struct trace_zones *zones, trace_block_test *is_wanted,
                             void *context) {
    zones->is_wanted = is_wanted;
    zones->context = context;
}

void trace_zones_skip_unless_text(struct trace_zones *zones, trace_text_test *is_wanted,
                                  void *context) {
    zones->is_text_wanted = is_wanted;
    zones->context = context;
}

void trace_zones_mark_reentries(struct trace_zones *zones) {
    zones->reader.marks_reentries = true;
}

static bool is_skipped(const struct trace_zones *zones, const struct block_header *header) {
    uint32_t thread = checked_id(zones->reader.trace, TRACE_THREADS, header->track);
    return zones->is_wanted &&
           !zones->is_wanted(zones->context, thread, header->first_ns, header->last_ns);
}

static bool load_if_wanted(struct trace_zones *zones, struct block *block) {
    struct zone_reader *reader = &zones->reader;
    if (!zones->is_text_wanted)
        return zone_reader_load(reader, block);
    if (block_lacks_column(reader->trace, block, ZONE_TEXTS) || !zone_reader_load(reader, block))
        return false;
    struct byte_reader texts = reader->loader.unpacker.columns[ZONE_TEXTS];
    while (byte_reader_left(&texts) && !texts.failed)
        if (zones->is_text_wanted(zones->context, read_string(&texts)))
            return true;
    return false;
}

static bool load_next_block(struct trace_zones *zones) {
    struct trace *trace = zones->reader.trace;
    while (zones->next_block < trace->zone_blocks.count) {
        struct block *block = &trace->zone_blocks.items[zones->next_block++];
        if (block->header.type == BLOCK_ZONES && block_is_selected(trace, block, &zones->filter) &&
            (zones->selection != UNENDED || block->header.flags & BLOCK_HAS_UNENDED_ZONES) &&
            !is_skipped(zones, &block->header) && load_if_wanted(zones, block))
            return true;
    }
    return false;
}

// The last batch is the zones that an unfinished trace left open.
static bool read_batch(struct trace_zones *zones) {
    struct zone_reader *reader = &zones->reader;
    if (zones->past_blocks)
        return false;
    zones->next = 0;
    while (!zones->in_run || !(zones->count = zone_reader_read(reader))) {
        zones->in_run = reader->block && zone_reader_next_run(reader);
        if (!zones->in_run && !load_next_block(zones)) {
            zones->past_blocks = true;
            zones->batch = reader->trace->left_open.items;
            zones->count = reader->trace->left_open.count;
            return zones->count > 0;
        }
    }
    return true;
}

static bool is_selected(const struct trace_zones *zones, const struct trace_zone *zone) {
    const struct trace_filter *filter = &zones->filter;
    if (zones->selection == OVERLAPPING)
        return zone->start_ns < filter->to_ns && zone->start_ns + zone->dur_ns >= filter->from_ns &&
               trace_filter_has_thread(filter, zone->thread);
    return zone_starts_in(zone, filter) && (zones->selection == STARTING || !zone->ended);
}

const struct trace_zone *trace_zones_next(struct trace_zones *zones) {
    while (zones->next < zones->count || read_batch(zones)) {
        const struct trace_zone *zone = &zones->batch[zones->next++];
        if (is_selected(zones, zone))
            return zone;
    }
    return NULL;
}

void trace_zones_close(struct trace_zones *zones) {
    zone_reader_free(&zones->reader);
    free(zones);
}

uint64_t trace_zone_count(const struct trace *trace) {
    uint64_t count = trace->left_open.count;
    ARRAY_EACH (block, &trace->zone_blocks)
        if (block->header.type == BLOCK_ZONES && !block->damaged)
            count += block->header.count;
    return count;
}
