#include "analysis/zones/zone_stats.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/numbers.h"

#include <string.h>

struct gathering {
    const struct trace *trace;
    struct zone_stats stats;
    struct map numbers; // of the names
};

static void add_summary(void *context, const struct trace_site_summary *summary) {
    struct gathering *gathering = context;
    struct zone_stats *stats = &gathering->stats;
    const char *name = trace_site(gathering->trace, summary->site)->name;
    size_t number = number_name(&gathering->numbers, name);
    ARRAY_EXTEND(&stats->names, number + 1);
    struct zone_stat *stat = &stats->names.items[number];
    if (!stat->name || summary->max_ns > stat->durations.max_ns) {
        stat->name = name;
        stat->longest_start_ns = summary->longest_start_ns;
        stat->longest_thread = summary->thread;
        stat->longest_site = summary->site;
    }
    distribution_add(&stat->durations, summary);
    add_capped(&stat->total_ns, summary->covered_ns);
    add_capped(&stat->self_ns, summary->self_ns);
    add_capped(&stats->self_ns, summary->self_ns);
    stats->count += summary->count;
}

static void add_stalls(struct gathering *gathering, struct trace *trace,
                       const struct trace_filter *filter) {
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_STALLS, filter);
    for (const struct trace_stall *stall; (stall = trace_rows_next(rows));) {
        const char *name = trace_site(trace, stall->site)->name;
        uint64_t position = stall->site ? map_get(&gathering->numbers, (uintptr_t)name) : 0;
        if (!position)
            continue;
        int64_t part_ns = range_part_ns(filter, stall->time_ns, stall->dur_ns);
        add_capped(&gathering->stats.names.items[position - 1].stalled_ns, part_ns);
        add_capped(&gathering->stats.stalled_ns, part_ns);
    }
    trace_rows_close(rows);
}

static bool may_have_reentries(const struct zone_stats *stats) {
    ARRAY_EACH (stat, &stats->names)
        if (stat->total_ns != stat->durations.total_ns)
            return true;
    return false;
}

static bool has_group_tracks(const struct trace *trace) {
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--)
        if (trace_thread(trace, id)->groups_of)
            return true;
    return false;
}

static void add_waits(struct gathering *gathering, struct trace *trace,
                      const struct trace_filter *filter) {
    // Debug groups have the waits of another track, which the filter need not select.
    bool has_groups = has_group_tracks(trace);
    struct trace_filter of_all = {.from_ns = filter->from_ns, .to_ns = filter->to_ns};
    struct wait_index index = wait_index_load(trace, has_groups ? &of_all : filter);
    struct trace_zones *zones = has_groups ? trace_zones_open_overlapping(trace, filter)
                                           : wait_index_open_zones(&index, filter);
    if (may_have_reentries(&gathering->stats))
        trace_zones_mark_reentries(zones);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        uint32_t thread = has_groups ? trace_thread_behind(trace, zone->thread) : zone->thread;
        struct off_cpu off =
            wait_index_between(&index, thread, max_i64(zone->start_ns, filter->from_ns),
                               min_i64(zone->start_ns + zone->dur_ns, filter->to_ns));
        if ((!off.preempted_ns && !off.blocked_ns) || zone->is_reentered)
            continue;
        uint64_t position =
            map_get(&gathering->numbers, (uintptr_t)trace_site(trace, zone->site)->name);
        if (position)
            off_cpu_add(&gathering->stats.names.items[position - 1].off_cpu, off);
    }
    trace_zones_close(zones);
    wait_index_free(&index);
}

static double size_in_order(const struct zone_stat *stat, enum zone_order order) {
    const struct distribution *durations = &stat->durations;
    switch (order) {
    case ZONES_BY_TOTAL:
        return (double)stat->total_ns;
    case ZONES_BY_COUNT:
        return (double)durations->count;
    case ZONES_BY_MEAN:
        return (double)durations->total_ns / (double)max_u64(1, durations->count);
    case ZONES_BY_MAX:
        return (double)durations->max_ns;
    case ZONES_BY_SELF:
    case ZONES_BY_BYTES:
        break;
    }
    return (double)stat->self_ns;
}

static int compare_stats(const void *first, const void *second, void *context) {
    const struct zone_stat *a = first, *b = second;
    enum zone_order order = *(const enum zone_order *)context;
    int by_size = COMPARE(size_in_order(b, order), size_in_order(a, order));
    return by_size ? by_size : strcmp(a->name, b->name);
}

static struct zone_stats gather(struct trace *trace, const struct trace_filter *filter,
                                enum zone_order order, bool with_waits) {
    struct gathering gathering = {.trace = trace};
    trace_summarize_zones(trace, filter, add_summary, &gathering);
    struct zone_stats *stats = &gathering.stats;
    if (stats->names.count)
        add_stalls(&gathering, trace, filter);
    if (stats->names.count && with_waits)
        add_waits(&gathering, trace, filter);
    map_free(&gathering.numbers);
    ARRAY_SORT_WITH(&stats->names, compare_stats, &order);
    return *stats;
}

struct zone_stats zone_stats_compute(struct trace *trace, const struct trace_filter *filter,
                                     enum zone_order order) {
    return gather(trace, filter, order, trace_has_waits(trace));
}

struct zone_stats zone_stats_summarize(struct trace *trace, const struct trace_filter *filter,
                                       enum zone_order order) {
    return gather(trace, filter, order, false);
}

void zone_stats_free(struct zone_stats *stats) {
    ARRAY_EACH (stat, &stats->names)
        distribution_free(&stat->durations);
    ARRAY_FREE(&stats->names);
}
