#include "analysis/async/fibers.h"

#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/fiber_runs.h"

// `previous` is NULL for the first run of a fiber.
static void add_run(struct fiber_stat *stat, const struct trace_fiber_run *run,
                    const struct trace_fiber_run *previous) {
    stat->runs++;
    add_capped(&stat->running_ns, run->dur_ns);
    stat->longest_run_ns = max_i64(stat->longest_run_ns, run->dur_ns);
    if (!previous) {
        stat->fibers++;
        return;
    }
    int64_t suspended_ns = max_i64(run->time_ns - previous->time_ns - previous->dur_ns, 0);
    stat->moves += run->thread != previous->thread;
    add_capped(&stat->suspended_ns, suspended_ns);
    stat->longest_suspension_ns = max_i64(stat->longest_suspension_ns, suspended_ns);
}

static int compare_stats(const void *first, const void *second) {
    const struct fiber_stat *a = first, *b = second;
    return a->running_ns != b->running_ns ? COMPARE(b->running_ns, a->running_ns)
                                          : compare_names(a->name, b->name);
}

struct fiber_stats fiber_stats_compute(struct trace *trace, const struct trace_filter *filter) {
    struct fiber_stats stats = {0};
    struct map numbers = {0}, latest = {0}; // the latter by fiber
    struct fiber_runs runs = fiber_runs_in_order_of_time(trace);
    ARRAY_EACH (run, &runs) {
        if (run->time_ns < filter->from_ns || run->time_ns >= filter->to_ns)
            continue;
        const struct trace_fiber_run *previous = map_get_pointer(&latest, run->fiber);
        map_put(&latest, run->fiber, (uintptr_t)run);
        if (!trace_filter_has_thread(filter, run->thread) &&
            !trace_filter_has_thread(filter, run->fiber))
            continue;
        const char *name = trace_thread(trace, run->fiber)->name;
        size_t number = number_name(&numbers, name);
        ARRAY_EXTEND(&stats, number + 1);
        stats.items[number].name = name;
        add_run(&stats.items[number], run, run->is_first ? NULL : previous);
    }
    ARRAY_FREE(&runs);
    map_free(&numbers);
    map_free(&latest);
    ARRAY_SORT(&stats, compare_stats);
    return stats;
}
