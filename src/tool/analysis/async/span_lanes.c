#include "analysis/async/span_lanes.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"

struct lane {
    int64_t free_from_ns;
    uint32_t number;
};

struct lane_group {
    ARRAY(struct lane) lanes; // those that are free first come first
};

static size_t count_free_by(const struct lane_group *group, int64_t time_ns) {
    return PARTITION_POINT(i, 0, group->lanes.count, group->lanes.items[i].free_from_ns <= time_ns);
}

uint32_t span_lanes_place(struct span_lanes *lanes, const struct trace_span *span) {
    uint32_t name = number_name(&lanes->names, trace_site(lanes->trace, span->site)->name);
    size_t number = number_key(
        &lanes->numbers, map_pair_key(trace_thread(lanes->trace, span->thread)->process, name));
    ARRAY_EXTEND(&lanes->groups, number + 1);
    struct lane_group *group = &lanes->groups.items[number];
    struct lane lane = {span->time_ns + capped_duration(span->dur_ns),
                        (uint32_t)group->lanes.count};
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

struct span_layout span_layout_compute(struct trace *trace) {
    struct span_layout layout = {0};
    struct span_lanes lanes = {.trace = trace};
    struct map names = {0}, numbers = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SPANS, &TRACE_EVERYTHING);
    for (const struct trace_span *span; (span = trace_rows_next(rows));) {
        struct span_group group = {trace_thread(trace, span->thread)->process,
                                   trace_site(trace, span->site)->name};
        uint32_t number =
            number_key(&numbers, map_pair_key(group.process, number_name(&names, group.name)));
        if (number == layout.groups.count)
            ARRAY_PUSH(&layout.groups, group);
        ARRAY_PUSH(&layout.spans, (struct laid_span){span->time_ns, span->dur_ns, number + 1,
                                                     span_lanes_place(&lanes, span), span->thread});
    }
    trace_rows_close(rows);
    map_free(&names);
    map_free(&numbers);
    span_lanes_free(&lanes);
    return layout;
}

void span_layout_free(struct span_layout *layout) {
    ARRAY_FREE(&layout->groups);
    ARRAY_FREE(&layout->spans);
}
