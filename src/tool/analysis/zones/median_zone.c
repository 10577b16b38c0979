#include "analysis/zones/median_zone.h"

#include "analysis/distribution.h"
#include "base/histogram.h"

#include <stdlib.h>

struct hunt {
    const struct trace *trace;
    const char *name;
    int64_t near_ns;
    struct distribution durations;
    int64_t wanted_ns;
    // A zone that shares its block with one of the wanted duration.
    uint32_t thread;
    int64_t start_ns;
};

static bool has_name(const struct hunt *hunt, uint32_t site) {
    return trace_site(hunt->trace, site)->name == hunt->name;
}

static void add_durations(void *context, const struct trace_site_summary *summary) {
    struct hunt *hunt = context;
    if (has_name(hunt, summary->site))
        distribution_add(&hunt->durations, summary);
}

static void find_block(void *context, const struct trace_site_summary *summary) {
    struct hunt *hunt = context;
    if (!has_name(hunt, summary->site) ||
        (hunt->thread &&
         llabs(summary->longest_start_ns - hunt->near_ns) >= llabs(hunt->start_ns - hunt->near_ns)))
        return;
    uint32_t wanted = histogram_bucket((uint64_t)hunt->wanted_ns);
    for (size_t i = 0; i < summary->bucket_count; i++)
        if (summary->buckets[i].bucket == wanted) {
            hunt->thread = summary->thread;
            hunt->start_ns = summary->longest_start_ns;
        }
}

static bool is_that_block(void *context, uint32_t thread, int64_t from_ns, int64_t to_ns) {
    (void)thread;
    const struct hunt *hunt = context;
    return from_ns <= hunt->start_ns && hunt->start_ns <= to_ns;
}

// Replaces `best` with the zones of the hunt's block that come closer. It has no site at first if
// there is nothing to beat.
static void pick_closest(struct trace *trace, struct trace_filter filter, struct hunt *hunt,
                         struct trace_zone *best) {
    filter.thread = hunt->thread;
    struct trace_zones *zones = trace_zones_open_overlapping(trace, &filter);
    trace_zones_skip_unless(zones, is_that_block, hunt);
    for (const struct trace_zone *next; (next = trace_zones_next(zones));)
        if (has_name(hunt, next->site) && zone_touches(next, &filter) &&
            (!best->site ||
             llabs(next->dur_ns - hunt->wanted_ns) < llabs(best->dur_ns - hunt->wanted_ns)))
            *best = *next;
    trace_zones_close(zones);
    best->text = NULL;
}

bool zone_find_lasting(struct trace *trace, const struct trace_filter *filter, const char *name,
                       int64_t dur_ns, struct trace_zone *found) {
    struct hunt hunt = {.trace = trace, .name = name, .wanted_ns = dur_ns};
    *found = (struct trace_zone){0};
    trace_summarize_zones(trace, filter, find_block, &hunt);
    if (hunt.thread)
        pick_closest(trace, *filter, &hunt, found);
    return found->site;
}

uint64_t median_zone_find(struct trace *trace, const struct trace_zone *zone,
                          struct trace_zone *median) {
    struct hunt hunt = {
        .trace = trace, .name = trace_site(trace, zone->site)->name, .near_ns = zone->start_ns};
    struct trace_filter filter = TRACE_EVERYTHING;
    trace_summarize_starting_zones(trace, &filter, add_durations, &hunt);
    struct duration_stats stats = distribution_stats(&hunt.durations);
    distribution_free(&hunt.durations);
    hunt.wanted_ns = stats.median_ns;
    trace_summarize_starting_zones(trace, &filter, find_block, &hunt);

    *median = *zone;
    pick_closest(trace, filter, &hunt, median);
    return stats.count;
}
