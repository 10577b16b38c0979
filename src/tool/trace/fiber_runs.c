#include "base/numbers.h"
#include "trace/reader_internal.h"

static int compare_times(const void *first, const void *second) {
    const struct trace_fiber_run *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->dur_ns, b->dur_ns);
}

static int compare_threads(const void *first, const void *second) {
    const struct trace_fiber_run *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : compare_times(a, b);
}

const struct fiber_runs *trace_fiber_runs(struct trace *trace) {
    struct fiber_runs *runs = &trace->fiber_runs;
    if (runs->is_loaded)
        return runs;
    runs->count = 0;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_FIBER_RUNS, &TRACE_EVERYTHING);
    for (const struct trace_fiber_run *run; (run = trace_rows_next(rows));)
        if (trace_thread(trace, run->fiber)->is_fiber &&
            !trace_thread(trace, run->thread)->is_fiber && run->dur_ns >= 0 &&
            run->dur_ns < TRACE_TIME_LIMIT)
            ARRAY_PUSH(runs, *run);
    trace_rows_close(rows);
    ARRAY_SORT(runs, compare_threads);
    runs->is_loaded = !trace_is_interrupted(trace);
    return runs;
}

struct fiber_runs fiber_runs_in_order_of_time(struct trace *trace) {
    const struct fiber_runs *runs = trace_fiber_runs(trace);
    struct fiber_runs copy = {0};
    ARRAY_EACH (run, runs)
        ARRAY_PUSH(&copy, *run);
    ARRAY_SORT(&copy, compare_times);
    return copy;
}

uint32_t trace_fiber_at(struct trace *trace, uint32_t thread, int64_t time_ns) {
    const struct fiber_runs *runs = trace_fiber_runs(trace);
    struct trace_fiber_run wanted = {.time_ns = time_ns, .thread = thread, .dur_ns = INT64_MAX};
    size_t low = PARTITION_POINT(i, 0, runs->count, compare_threads(&runs->items[i], &wanted) <= 0);
    const struct trace_fiber_run *run = low ? &runs->items[low - 1] : NULL;
    return run && run->thread == thread && time_ns - run->time_ns < run->dur_ns ? run->fiber : 0;
}
