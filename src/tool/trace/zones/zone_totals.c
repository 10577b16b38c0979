// Covers zones with the stored summaries wherever those fit.
#include "trace/zones/zone_clipper.h"

#include "base/histogram.h"
#include "trace/zones/site_summary.h"

struct walk {
    struct zone_clipper clipper;
    struct site_summaries summaries;
    struct map parents_by_name;
    bool (*is_selected)(const struct trace_zone *zone, const struct trace_filter *filter);
    trace_summary_visitor *visit;
    void *context;
};

static void visit_zones(struct walk *walk, const struct trace_zone *zones, size_t count) {
    const struct trace_filter *range = walk->clipper.range;
    for (const struct trace_zone *zone = zones; count--; zone++) {
        if (!walk->is_selected(zone, range))
            continue;
        struct trace_bucket bucket = {histogram_bucket((uint64_t)zone->dur_ns), 1};
        int64_t part_ns = range_part_ns(range, zone->start_ns, zone->dur_ns);
        walk->visit(walk->context,
                    &(struct trace_site_summary){.thread = zone->thread,
                                                 .site = zone->site,
                                                 .count = 1,
                                                 .total_ns = zone->dur_ns,
                                                 .min_ns = zone->dur_ns,
                                                 .max_ns = zone->dur_ns,
                                                 .covered_ns = zone->is_reentered ? 0 : part_ns,
                                                 .self_ns = zone->self_ns,
                                                 .longest_start_ns = zone->start_ns,
                                                 .buckets = &bucket,
                                                 .bucket_count = 1});
    }
}

static uint64_t name_key(struct walk *walk, uint32_t site) {
    return trace_first_site_named_like(walk->clipper.reader.trace, site);
}

// A summary knows only of zones inside one of their own site. Another site of the same name may be
// around them too, if that ever had a zone inside.
static bool knows_reentries(struct walk *walk) {
    const uint64_t several = UINT64_MAX;
    struct map *parents = &walk->parents_by_name;
    map_clear(parents);
    ARRAY_EACH (site, &walk->summaries.parents) {
        uint64_t key = name_key(walk, *site);
        map_put(parents, key, map_get(parents, key) ? several : (uint64_t)*site + 1);
    }
    ARRAY_EACH (summary, &walk->summaries.sites) {
        uint64_t parent = map_get(parents, name_key(walk, summary->site));
        if (parent && parent != (uint64_t)summary->site + 1)
            return false;
    }
    return walk->clipper.reader.loader.unpacker.count > SUMMARY_PARENTS;
}

// False if the block's zones have to be decoded instead.
static bool visit_summary(struct walk *walk, struct block *zones) {
    struct trace *trace = walk->clipper.reader.trace;
    struct block_loader *loader = &walk->clipper.reader.loader;
    struct block *block = zone_reader_load_summary(&walk->clipper.reader, zones,
                                                   walk->clipper.range, 1 << SUMMARY_PATHS);
    if (!block)
        return false;
    if (!site_summaries_decode(&walk->summaries, &zones->header, loader->unpacker.columns)) {
        block_mark_damaged(trace, block);
        return false;
    }
    if (walk->clipper.reader.marks_reentries && !knows_reentries(walk))
        return false;
    ARRAY_EACH (summary, &walk->summaries.sites) {
        summary->thread = checked_id(trace, TRACE_THREADS, summary->thread);
        summary->site = checked_id(trace, TRACE_SITES, summary->site);
        walk->visit(walk->context, summary);
    }
    return true;
}

static void summarize(struct walk *walk) {
    struct zone_clipper *clipper = &walk->clipper;
    struct zone_reader *reader = &clipper->reader;
    ARRAY_EACH (block, &reader->trace->zone_blocks) {
        // The summary of a damaged block is left out with it, so that reports agree with SQL.
        if (block->header.type != BLOCK_ZONES || block->damaged ||
            !block_is_selected(reader->trace, block, clipper->range) ||
            visit_summary(walk, block) || !zone_reader_load(reader, block))
            continue;
        while (zone_reader_next_run(reader))
            for (size_t count; (count = zone_clipper_read(clipper));)
                visit_zones(walk, reader->zones, count);
    }
    zone_clipper_take_left_open(clipper);
    visit_zones(walk, clipper->left_open.items, clipper->left_open.count);
    site_summaries_free(&walk->summaries);
    map_free(&walk->parents_by_name);
    zone_clipper_free(clipper);
}

void trace_summarize_zones(struct trace *trace, const struct trace_filter *filter,
                           trace_summary_visitor *visit, void *context) {
    summarize(&(struct walk){
        .clipper = {.reader = {.trace = trace, .marks_reentries = true}, .range = filter},
        .is_selected = zone_touches,
        .visit = visit,
        .context = context});
}

void trace_summarize_starting_zones(struct trace *trace, const struct trace_filter *filter,
                                    trace_summary_visitor *visit, void *context) {
    summarize(&(struct walk){.clipper = {.reader.trace = trace, .range = filter},
                             .is_selected = zone_starts_in,
                             .visit = visit,
                             .context = context});
}
