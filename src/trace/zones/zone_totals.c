// Covers zones with the stored summaries wherever those fit.
#include "trace/zones/zone_reader.h"

#include "base/histogram.h"
#include "trace/zones/site_summary.h"

struct walk {
    struct zone_reader reader;
    struct site_summaries summaries;
    const struct trace_filter *filter;
    void (*visit)(void *context, const struct trace_site_summary *summary);
    void *context;
};

static void visit_zones(struct walk *walk, const struct trace_zone *zones, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct trace_zone *zone = &zones[i];
        if (!zone_starts_in(zone, walk->filter))
            continue;
        struct trace_bucket bucket = {histogram_bucket((uint64_t)zone->dur_ns), 1};
        walk->visit(walk->context, &(struct trace_site_summary){.thread = zone->thread,
                                                                .site = zone->site,
                                                                .count = 1,
                                                                .total_ns = zone->dur_ns,
                                                                .self_ns = zone->self_ns,
                                                                .min_ns = zone->dur_ns,
                                                                .max_ns = zone->dur_ns,
                                                                .longest_start_ns = zone->start_ns,
                                                                .buckets = &bucket,
                                                                .bucket_count = 1});
    }
}

static struct block *summary_of(struct trace *trace, struct block *zones) {
    struct block *next = zones + 1;
    bool found = zones != ARRAY_LAST(&trace->blocks) && next->header.type == BLOCK_SITE_SUMMARY &&
                 next->offset == zones->offset + BLOCK_HEADER_BYTES + zones->header.size;
    return found ? next : NULL;
}

// False if the block's zones have to be decoded instead.
static bool visit_summary(struct walk *walk, struct block *zones) {
    struct trace *trace = walk->reader.trace;
    struct block_loader *loader = &walk->reader.loader;
    struct block *block = summary_of(trace, zones);
    if (!block || zones->header.first_ns < walk->filter->from_ns ||
        zones->header.last_ns >= walk->filter->to_ns || !block_load(trace, block, loader))
        return false;
    if (!site_summaries_decode(&walk->summaries, &zones->header, loader->unpacker.columns)) {
        block_mark_damaged(trace, block);
        return false;
    }
    ARRAY_EACH (summary, &walk->summaries.sites) {
        summary->thread = checked_id(trace, TRACE_THREADS, summary->thread);
        summary->site = checked_id(trace, TRACE_SITES, summary->site);
        walk->visit(walk->context, summary);
    }
    return true;
}

void trace_summarize_zones(struct trace *trace, const struct trace_filter *filter,
                           void (*visit)(void *context, const struct trace_site_summary *summary),
                           void *context) {
    struct walk walk = {
        .reader.trace = trace, .filter = filter, .visit = visit, .context = context};
    ARRAY_EACH (block, &trace->blocks) {
        // The summary of a damaged block is left out with it, so that reports agree with SQL.
        if (block->header.type != BLOCK_ZONES || block->damaged ||
            !block_is_selected(trace, block, filter) || visit_summary(&walk, block) ||
            !zone_reader_load(&walk.reader, block))
            continue;
        while (zone_reader_next_run(&walk.reader))
            for (size_t count; (count = zone_reader_read(&walk.reader));)
                visit_zones(&walk, walk.reader.zones, count);
    }
    visit_zones(&walk, trace->left_open.items, trace->left_open.count);
    site_summaries_free(&walk.summaries);
    zone_reader_free(&walk.reader);
}
