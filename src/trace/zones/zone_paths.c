// Visits zones together with those around them, which the decoder knows as each one ends.
#include "trace/zones/zone_reader.h"

struct walk {
    struct zone_reader reader;
    const struct trace_filter *filter;
    trace_path_visitor *visit;
    void *context;
    ARRAY(uint32_t) sites;
};

static void visit_run(struct walk *walk) {
    struct zone_decoder *decoder = &walk->reader.decoder;
    for (struct trace_zone zone; zone_decoder_read(decoder, &zone, 1);) {
        if (!zone_starts_in(&zone, walk->filter))
            continue;
        ARRAY_RESERVE(&walk->sites, (size_t)zone.depth + 1);
        for (size_t depth = 0; depth <= zone.depth; depth++)
            walk->sites.items[depth] =
                checked_id(walk->reader.trace, TRACE_SITES,
                           depth < zone.depth ? decoder->open.items[depth].site : zone.site);
        walk->visit(walk->context, &zone, walk->sites.items);
    }
}

// Each thread's are listed from the innermost outwards.
static void visit_left_open(struct walk *walk) {
    const struct trace *trace = walk->reader.trace;
    for (size_t i = trace->left_open.count; i--;) {
        const struct trace_zone *zone = &trace->left_open.items[i];
        ARRAY_EXTEND(&walk->sites, (size_t)zone->depth + 1);
        walk->sites.items[zone->depth] = zone->site;
        if (zone_starts_in(zone, walk->filter))
            walk->visit(walk->context, zone, walk->sites.items);
    }
}

void trace_walk_zone_paths(struct trace *trace, const struct trace_filter *filter,
                           trace_path_visitor *visit, void *context) {
    struct walk walk = {
        .reader.trace = trace, .filter = filter, .visit = visit, .context = context};
    ARRAY_EACH (block, &trace->blocks)
        if (block->header.type == BLOCK_ZONES && block_is_selected(trace, block, filter) &&
            zone_reader_load(&walk.reader, block))
            while (zone_reader_next_run(&walk.reader))
                visit_run(&walk);
    visit_left_open(&walk);
    ARRAY_FREE(&walk.sites);
    zone_reader_free(&walk.reader);
}
