#include "analysis/async/spans.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "trace/range.h"

static void add_span(struct span_stat *stat, const struct trace_span *span,
                     const struct trace_filter *range) {
    add_capped(&stat->total_ns, range_part_ns(range, span->time_ns, span->dur_ns));
    if (!span->ended) {
        stat->unended++;
        return;
    }
    if (!stat->durations.count || span->dur_ns > stat->durations.max_ns) {
        stat->longest_start_ns = span->time_ns;
        stat->longest_id = span->id;
    }
    stat->moved += span->end_thread != span->thread;
    distribution_add_one(&stat->durations, span->dur_ns);
}

static int compare_stats(const void *first, const void *second) {
    const struct span_stat *a = first, *b = second;
    int by_total = COMPARE(b->total_ns, a->total_ns);
    return by_total ? by_total : compare_names(a->name, b->name);
}

struct span_stats span_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct span_stats stats = {0};
    struct map numbers = {0};
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_SPANS, filter);
    for (const struct trace_span *span; (span = trace_rows_next(rows));) {
        const char *name = trace_site(trace, span->site)->name;
        size_t number = number_name(&numbers, name);
        ARRAY_EXTEND(&stats, number + 1);
        stats.items[number].name = name;
        add_span(&stats.items[number], span, filter);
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
