// Which zone each thread is in during a slice.
#include "analysis/path/slices.h"

#include "analysis/calls/gl_work.h"
#include "analysis/sums.h"
#include "trace/fiber_runs.h"
#include "trace/zones.h"

struct loader {
    struct slices *slices;
    struct slice *slice;
    struct map nests; // of each track, now
};

static uint32_t nest_inside(struct slices *slices, uint32_t outer, uint32_t site) {
    uint64_t key = map_pair_key(outer, site);
    if (!map_get(&slices->nests_by_key, key)) {
        map_put(&slices->nests_by_key, key, slices->nests.count);
        ARRAY_PUSH(&slices->nests, (struct zone_nest){outer, site});
    }
    return (uint32_t)map_get(&slices->nests_by_key, key);
}

static void take_edge(void *context, const struct trace_zone *zone, bool is_end) {
    struct loader *loader = context;
    uint32_t nest = (uint32_t)map_get(&loader->nests, zone->thread);
    nest = is_end ? loader->slices->nests.items[nest].outer
                  : nest_inside(loader->slices, nest, zone->site);
    map_put(&loader->nests, zone->thread, nest);
    ARRAY_PUSH(&loader->slice->zones,
               (struct slice_zone){zone->start_ns + (is_end ? zone->dur_ns : 0), zone->thread, nest,
                                   loader->slice->zones.count});
}

static int compare_zones(const void *first, const void *second) {
    const struct slice_zone *a = first, *b = second;
    return a->thread != b->thread       ? COMPARE(a->thread, b->thread)
           : a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                        : COMPARE(a->order, b->order);
}

typedef ARRAY(struct slice_zone) zone_list;

static void add_zones(struct slice *slice, zone_list *added) {
    ARRAY_EACH (zone, added) {
        zone->order = slice->zones.count;
        ARRAY_PUSH(&slice->zones, *zone);
    }
    if (added->count)
        ARRAY_SORT(&slice->zones, compare_zones);
    ARRAY_FREE(added);
}

// A thread takes on the zones of a fiber while it runs it.
static void add_fibers(struct trace *trace, struct slice *slice) {
    zone_list added = {0};
    ARRAY_EACH (run, trace_fiber_runs(trace)) {
        int64_t end_ns = run->time_ns + run->dur_ns;
        if (run->time_ns > slice->to_ns || end_ns < slice->from_ns)
            continue;
        ARRAY_PUSH(&added, (struct slice_zone){run->time_ns, run->thread,
                                               slice_nest_at(slice, run->fiber, run->time_ns), 0});
        size_t last = SLICE_FIND(&slice->zones, run->fiber, end_ns);
        for (size_t i = SLICE_FIND(&slice->zones, run->fiber, run->time_ns); i < last; i++)
            ARRAY_PUSH(&added, (struct slice_zone){slice->zones.items[i].start_ns, run->thread,
                                                   slice->zones.items[i].nest, 0});
        ARRAY_PUSH(&added, (struct slice_zone){end_ns, run->thread,
                                               slice_nest_at(slice, run->thread, end_ns), 0});
    }
    add_zones(slice, &added);
}

// A call of GL or Vulkan that compiles or waits counts as a zone, so that it is named.
static void add_stalling_calls(struct slices *slices, struct slice *slice) {
    zone_list added = {0};
    struct gl_functions functions = {0};
    struct trace_filter range = {.from_ns = slice->from_ns, .to_ns = slice->to_ns};
    struct trace_rows *rows = trace_rows_open(slices->trace, TRACE_CALLS, &range);
    for (const struct trace_call *call; (call = trace_rows_next(rows));) {
        const struct gl_function *function =
            gl_function_of_site(&functions, slices->trace, call->site);
        if (!function->stall && !function->wait)
            continue;
        int64_t end_ns = call->time_ns + capped_duration(call->dur_ns);
        uint32_t outer = slice_nest_at(slice, call->thread, call->time_ns);
        ARRAY_PUSH(&added, (struct slice_zone){call->time_ns, call->thread,
                                               nest_inside(slices, outer, call->site), 0});
        ARRAY_PUSH(&added, (struct slice_zone){end_ns, call->thread,
                                               slice_nest_at(slice, call->thread, end_ns), 0});
    }
    trace_rows_close(rows);
    free(functions.items);
    add_zones(slice, &added);
}

void slice_load_zones(struct slices *slices, struct slice *slice) {
    struct loader loader = {slices, slice, {0}};
    trace_walk_zone_edges(slices->trace,
                          &(struct trace_filter){.from_ns = slice->from_ns, .to_ns = slice->to_ns},
                          take_edge, &loader);
    map_free(&loader.nests);
    ARRAY_SORT(&slice->zones, compare_zones);
    add_fibers(slices->trace, slice);
    add_stalling_calls(slices, slice);
}
