#include "analysis/async/flows.h"

#include "analysis/numbering.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <xxhash.h>

// At one instant a flow begins first and ends last.
static int compare_times(const void *first, const void *second) {
    const struct flow_step *a = first, *b = second;
    int rank_a = (a->role == TRACE_STEP_LAST) - (a->role == TRACE_STEP_FIRST);
    int rank_b = (b->role == TRACE_STEP_LAST) - (b->role == TRACE_STEP_FIRST);
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(rank_a, rank_b);
}

static int compare_flows(const void *first, const void *second) {
    const struct flow_step *a = first, *b = second;
    return a->flow != b->flow ? COMPARE(a->flow, b->flow) : COMPARE(a->step, b->step);
}

static void number_steps(struct flows *flows) {
    struct map latest = {0}; // step of each flow that goes on
    uint32_t count = 0;
    ARRAY_EACH (step, flows) {
        uint64_t key = XXH3_64bits_withSeed(&step->id, sizeof step->id, (uintptr_t)step->name);
        const struct flow_step *previous =
            step->role == TRACE_STEP_FIRST ? NULL : map_get_pointer(&latest, key);
        step->flow = previous ? previous->flow : ++count;
        step->step = previous ? previous->step + 1 : 0;
        step->since_ns = previous ? step->time_ns - previous->time_ns : 0;
        if (step->role == TRACE_STEP_LAST)
            map_remove(&latest, key);
        else
            map_put(&latest, key, (uintptr_t)step);
    }
    map_free(&latest);
}

struct flows flows_load(struct trace *trace) {
    struct flows flows = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_FLOW_STEPS, &TRACE_EVERYTHING);
    for (const struct trace_flow_step *row; (row = trace_rows_next(rows));)
        ARRAY_PUSH(&flows,
                   (struct flow_step){.name = trace_site(trace, row->site)->name,
                                      .id = row->id,
                                      .time_ns = row->time_ns,
                                      .role = row->step <= TRACE_STEP_LAST ? row->step
                                                                           : TRACE_STEP_BETWEEN,
                                      .thread = row->thread,
                                      .fiber = row->fiber});
    trace_rows_close(rows);
    ARRAY_SORT(&flows, compare_times);
    number_steps(&flows);
    ARRAY_SORT(&flows, compare_flows);
    return flows;
}

void flows_find_zones(struct flows *flows, struct trace *trace) {
    if (!flows->count)
        return;
    ARRAY_SORT(flows, compare_times);
    struct trace_zone_finder *finder = trace_zone_finder_open(trace, &TRACE_EVERYTHING);
    ARRAY_EACH (step, flows)
        step->site = trace_zone_finder_site(finder, step->thread, step->time_ns);
    trace_zone_finder_close(finder);
    ARRAY_SORT(flows, compare_flows);
}

struct gathering {
    const struct trace *trace;
    struct flow_stats stats;
    struct map names, zones, zone_pairs, hops;
};

static const char *zone_of(const struct gathering *gathering, const struct flow_step *step) {
    return step->site ? trace_site(gathering->trace, step->site)->name : NULL;
}

static bool changes_process(const struct trace *trace, const struct flow_step *step) {
    return trace_thread(trace, step->thread)->process !=
           trace_thread(trace, step[-1].thread)->process;
}

static struct flow_stat *stat_at(struct flow_stat_list *list, size_t number, const char *name) {
    ARRAY_EXTEND(list, number + 1);
    list->items[number].name = name;
    return &list->items[number];
}

static void measure(struct flow_stat *stat, const struct flow_step *from,
                    const struct flow_step *to) {
    if (!stat->durations.count || to->time_ns - from->time_ns > stat->durations.max_ns) {
        stat->longest_flow = from->flow;
        stat->longest_start_ns = from->time_ns;
    }
    distribution_add_one(&stat->durations, to->time_ns - from->time_ns);
}

static void add_flow(struct gathering *gathering, const struct flow_step *first,
                     const struct flow_step *last) {
    uint32_t name = number_name(&gathering->names, first->name);
    bool crosses = false;
    for (const struct flow_step *step = first + 1; step <= last; step++) {
        const char *from = zone_of(gathering, step - 1), *to = zone_of(gathering, step);
        uint32_t from_number = number_name(&gathering->zones, from);
        uint32_t pair = number_key(&gathering->zone_pairs,
                                   map_pair_key(from_number, number_name(&gathering->zones, to)));
        struct flow_stat *hop =
            stat_at(&gathering->stats.hops, number_key(&gathering->hops, map_pair_key(name, pair)),
                    first->name);
        hop->from = from;
        hop->to = to;
        hop->crossings += changes_process(gathering->trace, step);
        crosses |= changes_process(gathering->trace, step);
        measure(hop, step - 1, step);
    }
    struct flow_stat *whole = stat_at(&gathering->stats.names, name, first->name);
    whole->crossings += crosses;
    if (first->role == TRACE_STEP_FIRST && last->role == TRACE_STEP_LAST)
        measure(whole, first, last);
    else
        whole->incomplete++;
}

static int compare_stats(const void *first, const void *second) {
    const struct flow_stat *a = first, *b = second;
    int by_total = COMPARE(b->durations.total_ns, a->durations.total_ns);
    return by_total ? by_total : compare_names(a->name, b->name);
}

struct flow_stats flow_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct gathering gathering = {.trace = trace};
    struct flows flows = flows_load(trace);
    flows_find_zones(&flows, trace);
    for (size_t first = 0, end = 0; first < flows.count; first = end) {
        const struct flow_step *step = &flows.items[first];
        while (end < flows.count && flows.items[end].flow == step->flow)
            end++;
        if (step->time_ns >= filter->from_ns && step->time_ns < filter->to_ns &&
            (trace_filter_has_thread(filter, step->thread) ||
             (step->fiber && trace_filter_has_thread(filter, step->fiber))))
            add_flow(&gathering, step, &flows.items[end - 1]);
    }
    ARRAY_FREE(&flows);
    struct map *maps[] = {&gathering.names, &gathering.zones, &gathering.zone_pairs,
                          &gathering.hops};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    ARRAY_SORT(&gathering.stats.names, compare_stats);
    ARRAY_SORT(&gathering.stats.hops, compare_stats);
    return gathering.stats;
}

static void free_list(struct flow_stat_list *list) {
    ARRAY_EACH (stat, list)
        distribution_free(&stat->durations);
    ARRAY_FREE(list);
}

void flow_stats_free(struct flow_stats *stats) {
    free_list(&stats->names);
    free_list(&stats->hops);
}
