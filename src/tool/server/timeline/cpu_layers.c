#include "server/timeline/cpu_layers.h"

#include "analysis/cpu/cpu_runs.h"
#include "analysis/sums.h"
#include "trace/range.h"

static void put_sample(const struct cell_sink *sink, const struct trace_sample *sample) {
    struct cell cell = cell_of_event(sample->thread, 0, sample->time_ns, 0, 0);
    cell.busy_ns = sample->weight_ns;
    cell_sink_put(sink, &cell);
}

static void put_wait(const struct cell_sink *sink, const struct trace_wait *wait) {
    struct cell cell =
        cell_of_event(wait->thread, wait->preempted != 0, wait->time_ns, wait->dur_ns, wait->waker);
    cell_sink_put(sink, &cell);
}

static void put_run(void *sink, const struct cpu_run *run) {
    struct cell cell =
        cell_of_event(run->cpu, 0, run->start_ns, run->end_ns - run->start_ns, run->thread);
    if (run->cpu != CPU_UNKNOWN)
        cell_sink_put(sink, &cell);
}

void samples_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                        const struct cell_sink *sink) {
    struct trace_rows *rows = trace_rows_open(cache->trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));)
        put_sample(sink, sample);
    trace_rows_close(rows);
}

void waits_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                      const struct cell_sink *sink) {
    struct trace_rows *rows = trace_rows_open(cache->trace, TRACE_WAITS, filter);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));)
        put_wait(sink, wait);
    trace_rows_close(rows);
}

void cores_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                      const struct cell_sink *sink) {
    int64_t horizon_ns = sink->shorter_than_ns ? filter->to_ns : INT64_MAX;
    add_capped(&horizon_ns, sink->shorter_than_ns);
    cpu_runs_walk(cache->trace, filter, horizon_ns, put_run, (void *)sink);
}

void cpu_layers_read_all(struct layer_cache *cache, struct outline *samples, struct outline *waits,
                         struct outline *cores) {
    struct trace *trace = cache->trace;
    const struct trace_filter *all = &TRACE_EVERYTHING;
    struct cell_sink to_samples = {.outline = samples}, to_waits = {.outline = waits},
                     to_cores = {.outline = cores};
    struct chart_rows *chart = chart_rows_create(trace, stack_chart_usual_blur(trace));
    struct run_finder *runs = run_finder_create(trace, all, put_run, &to_cores);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, all);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));) {
        put_sample(&to_samples, sample);
        chart_rows_add_sample(chart, sample);
        run_finder_add_sample(runs, sample);
    }
    trace_rows_close(rows);
    rows = trace_rows_open_touching(trace, TRACE_WAITS, all);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));) {
        put_wait(&to_waits, wait);
        chart_rows_add_wait(chart, wait);
        run_finder_add_wait(runs, wait);
    }
    trace_rows_close(rows);
    run_finder_finish(runs, INT64_MAX);
    stack_chart_free(&cache->chart);
    cache->paths.trace = trace;
    cache->chart = chart_rows_finish(chart, &cache->paths, all);
}
