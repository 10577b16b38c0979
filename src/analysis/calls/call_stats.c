#include "analysis/calls/call_stats.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/map.h"
#include "base/numbers.h"

struct tally {
    struct call_stats stats;
    struct map names;
    struct map rows; // by the name's number, the kind and the context
};

static struct call_stat *row_for(struct tally *tally, struct call_stat wanted) {
    uint32_t name = number_name(&tally->names, wanted.name);
    uint32_t number =
        number_key(&tally->rows, map_pair_key(name << 2 | (wanted.kind & 3), wanted.context));
    if (number == tally->stats.rows.count)
        ARRAY_PUSH(&tally->stats.rows, wanted);
    return &tally->stats.rows.items[number];
}

static void add(struct tally *tally, struct call_stat *row, struct trace_event event,
                int64_t dur_ns) {
    dur_ns = max_i64(dur_ns, 0);
    if (!row->durations.count || dur_ns > row->durations.max_ns)
        row->longest = event;
    distribution_add_one(&row->durations, dur_ns);
    tally->stats.count++;
}

static int compare_rows(const void *left, const void *right) {
    const struct call_stat *a = left, *b = right;
    int order = COMPARE(b->durations.total_ns, a->durations.total_ns);
    return order ? order : strcmp(a->name, b->name);
}

static struct call_stats finish(struct tally *tally, struct trace_rows *rows) {
    trace_rows_close(rows);
    map_free(&tally->names);
    map_free(&tally->rows);
    ARRAY_SORT(&tally->stats.rows, compare_rows);
    return tally->stats;
}

struct call_stats call_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    return call_stats_compute_watched(trace, filter, NULL, NULL);
}

struct call_stats call_stats_compute_watched(struct trace *trace, const struct trace_filter *filter,
                                             call_watcher *watch, void *context) {
    struct tally tally = {0};
    struct trace_filter timeless = {INT64_MIN, INT64_MAX, filter->thread, filter->threads};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_CALLS, watch ? &timeless : filter);
    for (const struct trace_call *call; (call = trace_rows_next(rows));) {
        if (watch)
            watch(context, trace, call);
        if (call->time_ns < filter->from_ns || call->time_ns >= filter->to_ns)
            continue;
        struct call_stat *row =
            row_for(&tally, (struct call_stat){.name = trace_site(trace, call->site)->name});
        add(&tally, row, (struct trace_event){call->time_ns, call->thread}, call->dur_ns);
        add_capped(&row->self_ns, call_self_ns(call));
        add_capped(&tally.stats.self_ns, call_self_ns(call));
        row->unfinished += !call->ended;
    }
    return finish(&tally, rows);
}

struct call_stats gpu_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct tally tally = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_GPU_ZONES, filter);
    for (const struct trace_gpu_zone *zone; (zone = trace_rows_next(rows));) {
        struct call_stat wanted = {.name = trace_site(trace, zone->site)->name,
                                   .context = zone->context,
                                   .kind = zone->kind};
        add(&tally, row_for(&tally, wanted), (struct trace_event){zone->time_ns, zone->thread},
            zone->dur_ns);
    }
    return finish(&tally, rows);
}

void call_stats_free(struct call_stats *stats) {
    ARRAY_EACH (row, &stats->rows)
        distribution_free(&row->durations);
    ARRAY_FREE(&stats->rows);
}
