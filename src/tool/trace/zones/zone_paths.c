// Visits zones together with those around them, which the decoder knows as each one ends.
#include "trace/zones/path_summary.h"
#include "trace/zones/zone_clipper.h"

struct walk {
    struct zone_clipper clipper;
    trace_path_visitor *visit;
    trace_path_summary_visitor *visit_summary;
    void *context;
    struct path_summaries paths;
    ARRAY(uint32_t) sites;
};

static void visit_run(struct walk *walk) {
    struct zone_reader *reader = &walk->clipper.reader;
    for (size_t count; (count = zone_clipper_read(&walk->clipper));) {
        size_t depth = reader->zones[count - 1].depth;
        ARRAY_RESERVE(&walk->sites, depth + 1);
        while (depth--)
            walk->sites.items[depth] =
                checked_id(reader->trace, TRACE_SITES, reader->decoder.open.items[depth].site);
        walk->visit(walk->context, reader->zones, count, walk->sites.items);
    }
}

// Each thread's are listed from the innermost outwards, so the last has none around it.
static void visit_left_open(struct walk *walk) {
    struct zone_clipper *clipper = &walk->clipper;
    zone_clipper_take_left_open(clipper);
    if (clipper->left_open.count)
        walk->visit(walk->context, clipper->left_open.items, clipper->left_open.count, NULL);
}

// False if the block's zones have to be decoded instead.
static bool visit_summary_of(struct walk *walk, struct block *zones) {
    struct zone_reader *reader = &walk->clipper.reader;
    struct block *block =
        zone_reader_load_summary(reader, zones, walk->clipper.range, ~(1U << SUMMARY_PATHS));
    if (!block)
        return false;
    if (!path_summaries_decode(&walk->paths, &reader->loader.unpacker.columns[SUMMARY_PATHS])) {
        block_mark_damaged(reader->trace, block);
        return false;
    }
    ARRAY_EACH (path, &walk->paths)
        path->site = checked_id(reader->trace, TRACE_SITES, path->site);
    walk->visit_summary(walk->context, walk->paths.items, walk->paths.count);
    return walk->paths.count > 0;
}

void trace_walk_zone_paths(struct trace *trace, const struct trace_filter *filter,
                           trace_path_visitor *visit, trace_path_summary_visitor *visit_summary,
                           void *context) {
    struct walk walk = {.clipper = {.reader.trace = trace, .range = filter},
                        .visit = visit,
                        .visit_summary = visit_summary,
                        .context = context};
    ARRAY_EACH (block, &trace->zone_blocks)
        if (block->header.type == BLOCK_ZONES && !block->damaged &&
            block_is_selected(trace, block, filter) && !visit_summary_of(&walk, block) &&
            zone_reader_load(&walk.clipper.reader, block))
            while (zone_reader_next_run(&walk.clipper.reader))
                visit_run(&walk);
    ARRAY_FREE(&walk.paths);
    visit_left_open(&walk);
    ARRAY_FREE(&walk.sites);
    zone_clipper_free(&walk.clipper);
}
