// Turns the decoder's zones, which come as they end, back into beginnings and ends. A beginning is
// given out when its zone, or the first zone inside it, ends.
#include "trace/zones/zone_reader.h"

#include "base/memory.h"
#include "base/numbers.h"

struct track {
    ARRAY(struct open_zone) begun;
    int64_t time_ns; // of the last edge
};

struct walk {
    struct zone_reader reader;
    const struct trace_filter *filter;
    trace_edge_visitor *visit;
    void *context;
    struct track *tracks; // by thread
};

static void begin_zone(struct walk *walk, uint32_t thread, struct open_zone open) {
    struct track *track = &walk->tracks[thread];
    struct trace_zone zone = {.start_ns = open.start_ns,
                              .thread = thread,
                              .site = checked_id(walk->reader.trace, TRACE_SITES, open.site),
                              .depth = (uint32_t)track->begun.count};
    track->time_ns = open.start_ns;
    ARRAY_PUSH(&track->begun, open);
    walk->visit(walk->context, &zone, false);
}

static void end_zone(struct walk *walk, const struct trace_zone *zone) {
    struct track *track = &walk->tracks[zone->thread];
    track->begun.count--;
    track->time_ns = zone->start_ns + zone->dur_ns;
    walk->visit(walk->context, zone, true);
}

// For zones whose ends were in a block that is lost.
static void abandon_down_to(struct walk *walk, uint32_t thread, size_t depth) {
    struct track *track = &walk->tracks[thread];
    while (track->begun.count > depth) {
        const struct open_zone *open = ARRAY_LAST(&track->begun);
        struct trace_zone zone = {.start_ns = open->start_ns,
                                  .dur_ns = max_i64(0, track->time_ns - open->start_ns),
                                  .thread = thread,
                                  .site = checked_id(walk->reader.trace, TRACE_SITES, open->site),
                                  .depth = (uint32_t)track->begun.count - 1};
        end_zone(walk, &zone);
    }
}

static size_t count_still_open(const struct track *track, const struct zone_decoder *decoder) {
    size_t depth = 0, most = min_u64(track->begun.count, decoder->open.count);
    while (depth < most &&
           track->begun.items[depth].start_ns == decoder->open.items[depth].start_ns)
        depth++;
    return depth;
}

static void visit_run(struct walk *walk) {
    struct zone_decoder *decoder = &walk->reader.decoder;
    struct track *track = &walk->tracks[decoder->track];
    abandon_down_to(walk, decoder->track, count_still_open(track, decoder));
    for (struct trace_zone zone; zone_decoder_read(decoder, &zone, 1);) {
        if (!zone_touches(&zone, walk->filter))
            continue;
        zone.site = checked_id(walk->reader.trace, TRACE_SITES, zone.site);
        zone.stack = checked_id(walk->reader.trace, TRACE_STACKS, zone.stack);
        while (track->begun.count < zone.depth)
            begin_zone(walk, zone.thread, decoder->open.items[track->begun.count]);
        if (track->begun.count == zone.depth)
            begin_zone(walk, zone.thread,
                       (struct open_zone){.start_ns = zone.start_ns, .site = zone.site});
        end_zone(walk, &zone);
    }
}

// Each thread's are listed from the innermost outwards.
static void visit_left_open(struct walk *walk) {
    const struct trace *trace = walk->reader.trace;
    for (size_t i = trace->left_open.count; i--;) {
        const struct trace_zone *zone = &trace->left_open.items[i];
        if (zone_touches(zone, walk->filter) &&
            walk->tracks[zone->thread].begun.count == zone->depth)
            begin_zone(walk, zone->thread,
                       (struct open_zone){.start_ns = zone->start_ns, .site = zone->site});
    }
    ARRAY_EACH (zone, &trace->left_open) {
        if (!zone_touches(zone, walk->filter) ||
            walk->tracks[zone->thread].begun.count <= zone->depth)
            continue;
        abandon_down_to(walk, zone->thread, (size_t)zone->depth + 1);
        end_zone(walk, zone);
    }
}

void trace_walk_zone_edges(struct trace *trace, const struct trace_filter *filter,
                           trace_edge_visitor *visit, void *context) {
    size_t threads = (size_t)trace_last_id(trace, TRACE_THREADS) + 1;
    struct walk walk = {
        {.trace = trace}, filter, visit, context, memory_zeroed(threads, sizeof *walk.tracks)};
    ARRAY_EACH (block, &trace->zone_blocks)
        if (block->header.type == BLOCK_ZONES && block_is_selected(trace, block, filter) &&
            zone_reader_load(&walk.reader, block))
            while (zone_reader_next_run(&walk.reader))
                visit_run(&walk);
    visit_left_open(&walk);
    for (uint32_t thread = 0; thread < threads; thread++) {
        abandon_down_to(&walk, thread, 0);
        ARRAY_FREE(&walk.tracks[thread].begun);
    }
    free(walk.tracks);
    zone_reader_free(&walk.reader);
}
