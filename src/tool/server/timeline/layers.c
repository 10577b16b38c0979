// Turns each kind of event into cells.
#include "server/timeline/layers.h"

#include "analysis/heap/heap_amount.h"
#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/numbers.h"
#include "server/timeline/cpu_layers.h"
#include "server/timeline/hops.h"
#include "server/timeline/stack_layers.h"
#include "trace/schema.h"

#include <pthread.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name that the macro declares
#define ROWS_EACH(type, row, rows) for (const type *row; (row = trace_rows_next(rows));)
// NOLINTEND(bugprone-macro-parentheses)

static void put(const struct cell_sink *sink, struct cell cell) {
    cell_sink_put(sink, &cell);
}

static void put_value(const struct cell_sink *sink, uint32_t process, uint32_t key, int64_t time_ns,
                      double value) {
    struct cell cell = cell_of_event(process, key, time_ns, 0, 0);
    cell.low = cell.high = cell.last = value;
    if (isfinite(value))
        cell_sink_put(sink, &cell);
}

static void put_zones(void *sink, const struct trace_cell *cell) {
    cell_sink_put(sink, &(struct cell){.owner = cell->thread,
                                       .depth = cell->depth,
                                       .from_ns = cell->start_ns,
                                       .to_ns = cell->start_ns + cell->width_ns,
                                       .count = cell->count,
                                       .busy_ns = cell->busy_ns,
                                       .longest_ns = cell->longest_ns,
                                       .label = cell->longest_site});
}

static void read_zones(struct layer_cache *cache, const struct trace_filter *filter,
                       const struct cell_sink *sink) {
    trace_outline_zones(cache->trace, filter, INT64_C(1) << sink->outline->shift, put_zones,
                        (void *)sink);
}

static uint64_t field_or_zero(const struct field *field, const void *row) {
    return field ? field_load(field, row) : 0;
}

static void read_table(struct trace *trace, enum trace_table table,
                       const struct trace_filter *filter, const struct cell_sink *sink) {
    const struct schema *schema = schema_of(table);
    const struct field *depth = schema_field(schema, "depth"), *site = schema_field(schema, "site");
    const struct field *duration = schema_field(schema, "dur_ns");
    struct trace_rows *rows = trace_rows_open(trace, table, filter);
    ROWS_EACH (struct trace_event, event, rows)
        put(sink, cell_of_event(event->thread, (uint32_t)field_or_zero(depth, event),
                                event->time_ns, (int64_t)field_or_zero(duration, event),
                                (uint32_t)field_or_zero(site, event)));
    trace_rows_close(rows);
}

static void read_gpu(struct layer_cache *cache, const struct trace_filter *filter,
                     const struct cell_sink *sink) {
    struct trace_rows *rows = trace_rows_open(cache->trace, TRACE_GPU_ZONES, filter);
    ROWS_EACH (struct trace_gpu_zone, zone, rows) {
        map_put(&cache->processes_by_context, zone->context,
                map_pair_key(zone->device, trace_thread(cache->trace, zone->thread)->process));
        put(sink,
            cell_of_event(zone->context, zone->depth, zone->time_ns, zone->dur_ns, zone->site));
    }
    trace_rows_close(rows);
}

static uint32_t process_of_context(const struct layer_cache *cache, uint32_t context) {
    return (uint32_t)map_get(&cache->processes_by_context, context);
}

static const char *title_of_context(const struct layer_cache *cache, uint32_t context) {
    return trace_site(cache->trace,
                      (uint32_t)(map_get(&cache->processes_by_context, context) >> 32))
        ->name;
}

static void read_fibers(struct layer_cache *cache, const struct trace_filter *filter,
                        const struct cell_sink *sink) {
    struct trace_filter of_all = {.from_ns = filter->from_ns, .to_ns = filter->to_ns};
    struct trace_rows *rows = trace_rows_open(cache->trace, TRACE_FIBER_RUNS, &of_all);
    ROWS_EACH (struct trace_fiber_run, run, rows) {
        put(sink, cell_of_event(run->thread, 0, run->time_ns, run->dur_ns, run->fiber));
        put(sink, cell_of_event(run->fiber, 0, run->time_ns, run->dur_ns, run->thread));
    }
    trace_rows_close(rows);
}

static void read_spans(struct layer_cache *cache, const struct trace_filter *filter,
                       const struct cell_sink *sink) {
    const struct span_layout *layout = layer_cache_spans(cache);
    ARRAY_EACH (laid, &layout->spans) {
        if (laid->time_ns < filter->from_ns || laid->time_ns >= filter->to_ns)
            continue;
        struct cell cell = cell_of_event(laid->group, laid->lane, laid->time_ns, laid->dur_ns, 0);
        cell.label = (uint32_t)cell.to_ns;
        cell_sink_put(sink, &cell);
    }
}

static uint32_t process_of_group(const struct layer_cache *cache, uint32_t group) {
    return cache->spans.groups.items[group - 1].process;
}

static const char *title_of_group(const struct layer_cache *cache, uint32_t group) {
    return cache->spans.groups.items[group - 1].name;
}

static void read_flows(struct layer_cache *cache, const struct trace_filter *filter,
                       const struct cell_sink *sink) {
    const struct flows *flows = layer_cache_flows(cache);
    ARRAY_EACH (step, flows)
        if (step->time_ns >= filter->from_ns && step->time_ns < filter->to_ns)
            put(sink, cell_of_event(flow_step_track(step), 0, step->time_ns, 0, step->flow));
}

static uint32_t no_process(const struct layer_cache *cache, uint32_t cpu) {
    (void)cache, (void)cpu;
    return 0;
}

static void read_stalls(struct layer_cache *cache, const struct trace_filter *filter,
                        const struct cell_sink *sink) {
    struct trace_rows *rows = trace_rows_open(cache->trace, TRACE_STALLS, filter);
    ROWS_EACH (struct trace_stall, stall, rows)
        put(sink, cell_of_event(stall->thread, 0, stall->time_ns, stall->dur_ns, 0));
    trace_rows_close(rows);
}

static void read_losses(struct layer_cache *cache, const struct trace_filter *filter,
                        const struct cell_sink *sink) {
    struct trace_filter of_all = {.from_ns = filter->from_ns, .to_ns = filter->to_ns};
    struct trace_rows *rows = trace_rows_open(cache->trace, TRACE_LOSSES, &of_all);
    ROWS_EACH (struct trace_loss, loss, rows) {
        put(sink, cell_of_event(0, 0, loss->time_ns, 0, 0));
        if (loss->thread)
            put(sink, cell_of_event(loss->thread, 0, loss->time_ns, 0, 0));
    }
    trace_rows_close(rows);
}

static void read_frames(struct layer_cache *cache, const struct trace_filter *filter,
                        const struct cell_sink *sink) {
    const struct frames *frames = layer_cache_frames(cache);
    ARRAY_EACH (series, &frames->series) {
        uint32_t site = layer_cache_site_named(cache, series->name);
        struct frame_span wanted = frames_starting_in(series, filter);
        for (size_t i = wanted.first; i < wanted.end; i++) {
            struct frame frame = frame_at(series, i);
            put(sink, cell_of_event(frame.process, site, frame.start_ns, frame.dur_ns,
                                    (uint32_t)frame.number));
        }
    }
}

static void read_counters(struct layer_cache *cache, const struct trace_filter *filter,
                          const struct cell_sink *sink) {
    struct trace *trace = cache->trace;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_COUNTERS, filter);
    ROWS_EACH (struct trace_counter, counter, rows)
        put_value(sink, trace_thread(trace, counter->thread)->process,
                  trace_first_site_named_like(trace, counter->site), counter->time_ns,
                  counter->value);
    trace_rows_close(rows);
}

static void read_heap(struct layer_cache *cache, const struct trace_filter *filter,
                      const struct cell_sink *sink) {
    (void)filter;
    struct map numbers = {0};
    ARRAY(int64_t) live_bytes = {0};
    struct trace_heap *heap = trace_heap_open(cache->trace, 0);
    for (const struct trace_heap_event *event; (event = trace_heap_next(heap));) {
        if (event->change == HEAP_LEFT)
            continue;
        uint32_t pool = event->block->pool;
        size_t number = number_key(&numbers, map_pair_key(event->process, pool));
        ARRAY_EXTEND(&live_bytes, number + 1);
        int64_t bytes = amount_of(event->block, trace_pool(cache->trace, pool)->sample_bytes).bytes;
        add_capped(&live_bytes.items[number], event->change == HEAP_ALLOCATED ? bytes : -bytes);
        put_value(sink, event->process, pool, event->time_ns, (double)live_bytes.items[number]);
    }
    trace_heap_close(heap);
    ARRAY_FREE(&live_bytes);
    map_free(&numbers);
}

static const char *site_name(const struct trace *trace, uint32_t id) {
    return trace_site(trace, id)->name;
}

static const char *pool_name(const struct trace *trace, uint32_t id) {
    return trace_pool(trace, id)->name;
}

static struct layer layers[LAYER_LIMIT] = {
    [LAYER_ZONES] = {"zones", read_zones, .has_site_labels = true, .has_pyramid = true},
    [LAYER_WAITS] = {"waits", .read = waits_layer_read},
    [LAYER_LOCKS] = {"locks", .table = TRACE_LOCK_WAITS, .has_site_labels = true},
    [LAYER_GPU] = {"gpu", read_gpu, .process_of = process_of_context, .title_of = title_of_context,
                   .has_site_labels = true},
    [LAYER_FIBERS] = {"fibers", .read = read_fibers},
    [LAYER_SPANS] = {"spans", read_spans, .process_of = process_of_group,
                     .title_of = title_of_group},
    [LAYER_FLOWS] = {"flows", .read = read_flows},
    [LAYER_SAMPLES] = {"samples", .read = samples_layer_read},
    [LAYER_STACKS] = {"stacks", stack_layer_read, .is_chart = true},
    [LAYER_STACK_WAITS] = {"stack_waits", stack_waits_layer_read, .is_chart = true},
    [LAYER_CORES] = {"cores", cores_layer_read, .process_of = no_process},
    [LAYER_STALLS] = {"stalls", .read = read_stalls},
    [LAYER_LOSSES] = {"losses", .read = read_losses},
    [LAYER_FRAMES] = {"frames", read_frames, site_name, .tells_longest = true},
    [LAYER_COUNTERS] = {"counters", read_counters, site_name, .is_plot = true},
    [LAYER_HEAP] = {"heap", read_heap, pool_name, .is_plot = true, .reads_all = true},
};

static void add_default_layers(void) {
    struct layer *next = &layers[LAYER_FIRST_DEFAULT];
    for (enum trace_table table = TRACE_FIRST_EVENT_TABLE; table < TRACE_TABLE_LIMIT; table++) {
        const struct schema *schema = schema_of(table);
        if (schema && schema->has_lane)
            *next++ = (struct layer){schema->name, .table = table,
                                     .has_site_labels = schema_field(schema, "site") != NULL};
    }
}

const struct layer *layer_of(enum layer_id id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_default_layers);
    return id < LAYER_LIMIT && layers[id].name ? &layers[id] : NULL;
}

void layer_read(const struct layer *layer, struct layer_cache *cache,
                const struct trace_filter *filter, const struct cell_sink *sink) {
    if (layer->read)
        layer->read(cache, filter, sink);
    else
        read_table(cache->trace, layer->table, filter, sink);
}
