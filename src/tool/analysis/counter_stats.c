#include "analysis/counter_stats.h"

#include "analysis/numbering.h"
#include "base/numbers.h"

#include <math.h>

static void add_value(struct counter_stat *stat, const struct trace_counter *counter) {
    stat->count++;
    stat->min = fmin(stat->min, counter->value);
    stat->max = fmax(stat->max, counter->value);
    if (counter->time_ns >= stat->last_ns) {
        stat->last = counter->value;
        stat->last_ns = counter->time_ns;
    }
}

static int compare_stats(const void *first, const void *second) {
    const struct counter_stat *a = first, *b = second;
    return a->count != b->count ? COMPARE(b->count, a->count) : compare_names(a->name, b->name);
}

struct counter_stats counter_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct counter_stats stats = {0};
    struct map numbers = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_COUNTERS, filter);
    for (const struct trace_counter *counter; (counter = trace_rows_next(rows));) {
        const char *name = trace_site(trace, counter->site)->name;
        size_t number = number_name(&numbers, name);
        if (number >= stats.count)
            ARRAY_PUSH(&stats, (struct counter_stat){name, 0, NAN, NAN, NAN, INT64_MIN});
        add_value(&stats.items[number], counter);
    }
    trace_rows_close(rows);
    map_free(&numbers);
    ARRAY_SORT(&stats, compare_stats);
    return stats;
}
