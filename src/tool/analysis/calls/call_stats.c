#include "analysis/calls/call_stats.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/map.h"
#include "trace/range.h"

struct stretch {
    int64_t start_ns, dur_ns;
    uint32_t depth, row;
};

// Events come from the last to the first, so each comes before those inside it.
struct tally {
    struct trace *trace;
    const struct trace_filter *range;
    call_watcher *watch;
    void *context;
    struct call_stats stats;
    struct map names;
    struct map rows;                 // by the name's number, the kind and the context
    ARRAY(uint32_t) rows_by_site;    // of calls, from 1
    struct map outer_numbers;        // by thread and row, from 1
    ARRAY(struct stretch) outers;    // for each, the last seen that was inside none of its row
    ARRAY(struct stretch) cut_calls; // those that reach beyond the range
    struct map cut_numbers;          // by thread and depth, the last seen of those, from 1
};

static uint32_t row_for(struct tally *tally, struct call_stat wanted) {
    uint32_t name = number_name(&tally->names, wanted.name);
    uint32_t number =
        number_key(&tally->rows, map_pair_key(name << 3 | (wanted.kind & 7), wanted.context));
    if (number == tally->stats.rows.count)
        ARRAY_PUSH(&tally->stats.rows, wanted);
    return number;
}

static uint32_t row_of_site(struct tally *tally, uint32_t site) {
    ARRAY_EXTEND(&tally->rows_by_site, (size_t)site + 1);
    uint32_t *row = &tally->rows_by_site.items[site];
    if (!*row)
        *row = 1 + row_for(tally, (struct call_stat){.name = trace_site(tally->trace, site)->name});
    return *row - 1;
}

static bool encloses(const struct stretch *outer, const struct stretch *inner) {
    return outer->depth < inner->depth && outer->start_ns <= inner->start_ns &&
           outer->start_ns + outer->dur_ns >= inner->start_ns + inner->dur_ns;
}

static bool is_reentered(struct tally *tally, uint32_t thread, const struct stretch *event,
                         bool may_enclose) {
    uint64_t key = map_pair_key(thread, event->row);
    size_t number = event->depth || may_enclose ? map_get(&tally->outer_numbers, key) : 0;
    if (number && encloses(&tally->outers.items[number - 1], event))
        return true;
    if (may_enclose && number) {
        tally->outers.items[number - 1] = *event;
    } else if (may_enclose) {
        ARRAY_PUSH(&tally->outers, *event);
        map_put(&tally->outer_numbers, key, tally->outers.count);
    }
    return false;
}

// Returns its part within the range.
static int64_t add(struct tally *tally, uint32_t thread, const struct stretch *event,
                   bool may_enclose) {
    struct call_stat *row = &tally->stats.rows.items[event->row];
    if (!row->durations.count || event->dur_ns >= row->durations.max_ns)
        row->longest = (struct trace_event){event->start_ns, thread};
    distribution_add_one(&row->durations, event->dur_ns);
    tally->stats.count++;
    int64_t part_ns = range_part_ns(tally->range, event->start_ns, event->dur_ns);
    if (!is_reentered(tally, thread, event, may_enclose))
        add_capped(&row->total_ns, part_ns);
    return part_ns;
}

static void add_self(struct tally *tally, uint32_t row, int64_t self_ns) {
    add_capped(&tally->stats.rows.items[row].self_ns, self_ns);
    add_capped(&tally->stats.self_ns, self_ns);
}

// A call that the range cuts starts with all of its part, and each call inside takes its own away.
static void add_call(void *context, const void *row) {
    struct tally *tally = context;
    const struct trace_call *call = row;
    if (tally->watch)
        tally->watch(tally->context, tally->trace, call);
    if (!range_touches(tally->range, call->time_ns, call->dur_ns))
        return;
    struct stretch event = {call->time_ns, call->dur_ns, call->depth,
                            row_of_site(tally, call->site)};
    int64_t part_ns = add(tally, call->thread, &event, call->inner_ns);
    tally->stats.rows.items[event.row].unfinished += !call->ended;
    add_self(tally, event.row, part_ns < call->dur_ns ? part_ns : call_self_ns(call));
    size_t caller = call->depth && tally->cut_calls.count
                        ? map_get(&tally->cut_numbers, map_pair_key(call->thread, call->depth))
                        : 0;
    if (caller && encloses(&tally->cut_calls.items[caller - 1], &event))
        add_self(tally, tally->cut_calls.items[caller - 1].row, -part_ns);
    if (part_ns < call->dur_ns) {
        ARRAY_PUSH(&tally->cut_calls, event);
        map_put(&tally->cut_numbers, map_pair_key(call->thread, call->depth + 1),
                tally->cut_calls.count);
    }
}

static void add_gpu_zone(void *context, const void *row) {
    struct tally *tally = context;
    const struct trace_gpu_zone *zone = row;
    struct call_stat wanted = {.name = trace_site(tally->trace, zone->site)->name,
                               .context = zone->context,
                               .kind = zone->kind,
                               .device = zone->device};
    add(tally, zone->thread,
        &(struct stretch){zone->time_ns, zone->dur_ns, zone->depth, row_for(tally, wanted)},
        zone->kind == TRACE_GPU_GROUP || zone->kind == TRACE_GPU_MARKED);
}

static int compare_rows(const void *left, const void *right) {
    const struct call_stat *a = left, *b = right;
    int order = COMPARE(b->total_ns, a->total_ns);
    return order ? order : strcmp(a->name, b->name);
}

static struct call_stats finish(struct tally *tally) {
    map_free(&tally->names);
    map_free(&tally->rows);
    map_free(&tally->outer_numbers);
    map_free(&tally->cut_numbers);
    ARRAY_FREE(&tally->rows_by_site);
    ARRAY_FREE(&tally->outers);
    ARRAY_FREE(&tally->cut_calls);
    ARRAY_SORT(&tally->stats.rows, compare_rows);
    return tally->stats;
}

struct call_stats call_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    return call_stats_compute_watched(trace, filter, NULL, NULL);
}

struct call_stats call_stats_compute_watched(struct trace *trace, const struct trace_filter *filter,
                                             call_watcher *watch, void *context) {
    struct tally tally = {.trace = trace, .range = filter, .watch = watch, .context = context};
    struct trace_filter timeless = {INT64_MIN, INT64_MAX, filter->thread, filter->threads};
    trace_walk_rows_backwards(trace, TRACE_CALLS, watch ? &timeless : filter, add_call, &tally);
    return finish(&tally);
}

struct call_stats gpu_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct tally tally = {.trace = trace, .range = filter};
    trace_walk_rows_backwards(trace, TRACE_GPU_ZONES, filter, add_gpu_zone, &tally);
    return finish(&tally);
}

void call_stats_free(struct call_stats *stats) {
    ARRAY_EACH (row, &stats->rows)
        distribution_free(&row->durations);
    ARRAY_FREE(&stats->rows);
}
