#include "analysis/async/spans.h"

#include "analysis/numbering.h"
#include "base/numbers.h"
#include "trace/block.h"

struct lane {
    int64_t free_from_ns;
    uint32_t number;
};

struct lane_group {
    ARRAY(struct lane) lanes; // those that are free first come first
};

static int64_t duration_of(const struct trace_span *span) {
    return min_i64(max_i64(span->dur_ns, 0), TRACE_TIME_LIMIT);
}

static void add_span(struct span_stat *stat, const struct trace_span *span) {
    if (!span->ended) {
        stat->unended++;
        return;
    }
    if (!stat->durations.count || duration_of(span) > stat->durations.max_ns) {
        stat->longest_start_ns = span->time_ns;
        stat->longest_id = span->id;
    }
    stat->moved += span->end_thread != span->thread;
    distribution_add_one(&stat->durations, duration_of(span));
}

static int compare_stats(const void *first, const void *second) {
    const struct span_stat *a = first, *b = second;
    int by_total = COMPARE(b->durations.total_ns, a->durations.total_ns);
    return by_total ? by_total : compare_names(a->name, b->name);
}

struct span_stats span_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct span_stats stats = {0};
    struct map numbers = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SPANS, filter);
    for (const struct trace_span *span; (span = trace_rows_next(rows));) {
        const char *name = trace_site(trace, span->site)->name;
        size_t number = number_name(&numbers, name);
        ARRAY_EXTEND(&stats, number + 1);
        stats.items[number].name = name;
        add_span(&stats.items[number], span);
    }
    trace_rows_close(rows);
    map_free(&numbers);
    ARRAY_SORT(&stats, compare_stats);
    return stats;
}

void span_stats_free(struct span_stats *stats) {
    ARRAY_EACH (stat, stats)
        distribution_free(&stat->durations);
    ARRAY_FREE(stats);
}

static size_t count_free_by(const struct lane_group *group, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = group->lanes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (group->lanes.items[middle].free_from_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t span_lanes_place(struct span_lanes *lanes, const struct trace_span *span) {
    uint32_t name = number_name(&lanes->names, trace_site(lanes->trace, span->site)->name);
    size_t number = number_key(
        &lanes->numbers, map_pair_key(trace_thread(lanes->trace, span->thread)->process, name));
    ARRAY_EXTEND(&lanes->groups, number + 1);
    struct lane_group *group = &lanes->groups.items[number];
    struct lane lane = {span->time_ns + duration_of(span), (uint32_t)group->lanes.count};
    // The lane that became free last leaves the others to spans that began earlier.
    size_t free_count = count_free_by(group, span->time_ns),
           place = count_free_by(group, lane.free_from_ns);
    if (free_count) {
        struct lane *taken = &group->lanes.items[free_count - 1];
        lane.number = taken->number;
        memmove(taken, taken + 1, (place-- - free_count) * sizeof lane);
    } else {
        ARRAY_PUSH(&group->lanes, lane);
        struct lane *later = &group->lanes.items[place];
        memmove(later + 1, later, (group->lanes.count - 1 - place) * sizeof lane);
    }
    group->lanes.items[place] = lane;
    return lane.number;
}

void span_lanes_free(struct span_lanes *lanes) {
    ARRAY_EACH (group, &lanes->groups)
        ARRAY_FREE(&group->lanes);
    ARRAY_FREE(&lanes->groups);
    map_free(&lanes->names);
    map_free(&lanes->numbers);
}
