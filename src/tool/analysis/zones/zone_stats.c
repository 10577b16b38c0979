#include "analysis/zones/zone_stats.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "analysis/zones/zone_ranking.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

enum { MOST_NAMES_IN_PARTS = 50000 }; // as each part has sums of its own

struct gathering {
    const struct trace *trace;
    struct zone_stats stats;
    struct map numbers; // of the names
    const char *part;   // that they must contain, or NULL
    bool has_chosen;
    struct map chosen; // their first sites
};

static void add_summary(void *context, const struct trace_site_summary *summary) {
    struct gathering *gathering = context;
    struct zone_stats *stats = &gathering->stats;
    const char *name = trace_site(gathering->trace, summary->site)->name;
    add_capped(&stats->self_ns, summary->self_ns);
    stats->count += summary->count;
    if (gathering->has_chosen ? !map_get(&gathering->chosen, trace_first_site_named_like(
                                                                 gathering->trace, summary->site))
                              : gathering->part && !text_contains(name, gathering->part))
        return;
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

// What the threads that read the zones share.
struct wait_sums {
    const struct gathering *gathering;
    const struct trace_filter *filter;
    const struct wait_index *index;
    bool has_groups, marks_reentries;
    struct off_cpu *by_part_and_name;
};

static void add_waits_of_part(void *context, size_t part, struct trace *view) {
    const struct wait_sums *sums = context;
    const struct trace_filter *filter = sums->filter;
    struct off_cpu *by_name = sums->by_part_and_name + part * sums->gathering->stats.names.count;
    struct wait_index index = wait_index_borrow(sums->index, view);
    struct trace_zones *zones = sums->has_groups ? trace_zones_open_overlapping(view, filter)
                                                 : wait_index_open_zones(&index, filter);
    if (sums->marks_reentries)
        trace_zones_mark_reentries(zones);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        uint32_t thread = sums->has_groups ? trace_thread_behind(view, zone->thread) : zone->thread;
        struct off_cpu off =
            wait_index_between(&index, thread, max_i64(zone->start_ns, filter->from_ns),
                               min_i64(zone->start_ns + zone->dur_ns, filter->to_ns));
        if ((!off.preempted_ns && !off.blocked_ns) || zone->is_reentered)
            continue;
        uint64_t position =
            map_get(&sums->gathering->numbers, (uintptr_t)trace_site(view, zone->site)->name);
        if (position)
            off_cpu_add(&by_name[position - 1], off);
    }
    trace_zones_close(zones);
    wait_index_give_back(&index);
}

static void add_waits(struct gathering *gathering, struct trace *trace,
                      const struct trace_filter *filter) {
    // Debug groups have the waits of another track, which the filter need not select.
    bool has_groups = has_group_tracks(trace);
    struct trace_filter of_all = {.from_ns = filter->from_ns, .to_ns = filter->to_ns};
    struct wait_index index = wait_index_load(trace, has_groups ? &of_all : filter);
    size_t names = gathering->stats.names.count;
    size_t parts = names < MOST_NAMES_IN_PARTS ? trace_zone_part_count(trace, filter) : 1;
    struct wait_sums sums = {gathering,
                             filter,
                             &index,
                             has_groups,
                             may_have_reentries(&gathering->stats),
                             memory_zeroed(parts * names, sizeof(struct off_cpu))};
    trace_read_zone_parts(trace, filter, parts, add_waits_of_part, &sums);
    for (size_t i = 0; i < parts * names; i++)
        off_cpu_add(&gathering->stats.names.items[i % names].off_cpu, sums.by_part_and_name[i]);
    free(sums.by_part_and_name);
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
                                struct zone_choice choice, bool with_waits) {
    struct gathering gathering = {.trace = trace,
                                  .part = choice.part && *choice.part ? choice.part : NULL};
    struct zone_stats *stats = &gathering.stats;
    gathering.has_chosen = zone_names_are_worth_choosing(trace, choice.most);
    if (gathering.has_chosen)
        stats->name_count = zone_names_choose(trace, filter, choice, &gathering.chosen);
    trace_summarize_zones(trace, filter, add_summary, &gathering);
    stats->name_count = max_u64(stats->name_count, stats->names.count);
    if (stats->names.count)
        add_stalls(&gathering, trace, filter);
    if (stats->names.count && with_waits)
        add_waits(&gathering, trace, filter);
    map_free(&gathering.numbers);
    map_free(&gathering.chosen);
    ARRAY_SORT_WITH(&stats->names, compare_stats, &choice.order);
    return *stats;
}

struct zone_stats zone_stats_compute(struct trace *trace, const struct trace_filter *filter,
                                     struct zone_choice choice) {
    return gather(trace, filter, choice, trace_has_waits(trace));
}

struct zone_stats zone_stats_summarize(struct trace *trace, const struct trace_filter *filter,
                                       struct zone_choice choice) {
    return gather(trace, filter, choice, false);
}

void zone_stats_free(struct zone_stats *stats) {
    ARRAY_EACH (stat, &stats->names)
        distribution_free(&stat->durations);
    ARRAY_FREE(&stats->names);
}
