// Which rows the timeline has, and how busy the program was over time.
#include "server/routes.h"

#include "analysis/heap/heap_profile.h"
#include "analysis/main_work.h"
#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/zones/pyramid.h"

#include <math.h>

enum {
    ACTIVITY_SLICES = 256,
    SAMPLES_PER_SLICE =
        16, // of a busy thread; fewer would show only when they happened to be taken
};

// The pyramid stops short of the deepest zones.
static uint32_t true_depth(struct trace *trace, uint32_t thread) {
    struct trace_filter filter = TRACE_EVERYTHING;
    filter.thread = thread;
    uint32_t depth = 0;
    struct trace_zones *zones = trace_zones_open(trace, &filter);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        depth = (uint32_t)max_u64(depth, zone->depth);
    trace_zones_close(zones);
    return depth;
}

static void put_frame_times(struct request *request, const struct cell *row) {
    const char *name = trace_site(request->trace, row->depth)->name;
    const struct frames *frames = layer_cache_frames(&request->reader->layers.cache);
    ARRAY_EACH (series, &frames->series) {
        if (series->name != name || series->process != row->owner)
            continue;
        struct duration_stats durations =
            frames_measure(series, frames_starting_in(series, &TRACE_EVERYTHING)).durations;
        json_integer(&request->out, "median_ns", durations.median_ns);
        json_integer(&request->out, "max_ns", durations.max_ns);
    }
}

// `sum` has the depth of the deepest of its cells.
static void put_row(struct request *request, enum layer_id id, const struct cell *sum) {
    const struct layer *layer = layer_of(id);
    struct json *out = &request->out;
    bool is_cut = layer->has_pyramid && sum->depth + 1 >= TILE_ROWS;
    json_open(out, NULL, '{');
    json_text(out, "layer", layer->name);
    json_integer(out, "owner", sum->owner);
    json_integer(out, "depth", is_cut ? true_depth(request->trace, sum->owner) : sum->depth);
    json_count(out, "count", sum->count);
    if (layer->row_name)
        json_name(out, "name", layer->row_name(request->trace, sum->depth));
    if (layer->process_of)
        json_integer(out, "process", layer->process_of(&request->reader->layers.cache, sum->owner));
    if (layer->title_of)
        json_name(out, "title", layer->title_of(&request->reader->layers.cache, sum->owner));
    if (layer->is_plot) {
        json_put(out, "low", value_real(sum->low));
        json_put(out, "high", value_real(sum->high));
    }
    if (id == LAYER_SAMPLES || id == LAYER_CORES)
        json_integer(out, "busy_ns", sum->busy_ns);
    if (id == LAYER_FRAMES)
        put_frame_times(request, sum);
    json_close(out, '}');
}

// One entry for each row that has a name, and otherwise for each owner.
static void put_layer(struct request *request, enum layer_id id) {
    const struct outline *outline = layer_outline(&request->reader->layers, id);
    for (size_t next = 0; next < outline->cells.count;) {
        const struct cell *cells = outline->cells.items;
        struct cell sum = cells[next++];
        for (; next < outline->cells.count && cells[next].owner == sum.owner &&
               (!layer_of(id)->row_name || cells[next].depth == sum.depth);
             next++) {
            cell_absorb(&sum, &cells[next]);
            sum.depth = cells[next].depth;
        }
        put_row(request, id, &sum);
    }
}

static void put_charts(struct request *request) {
    struct layer_cache *cache = &request->reader->layers.cache;
    const struct stack_chart *chart = layer_cache_chart(cache);
    struct json *out = &request->out;
    for (size_t thread = 1; thread <= chart->last_thread; thread++) {
        struct chart_shape shape = chart_shape_of(chart, (uint32_t)thread, &cache->scales);
        if (!shape.most)
            continue;
        json_open(out, NULL, '{');
        json_text(out, "layer", layer_of(LAYER_STACKS)->name);
        json_count(out, "owner", thread);
        json_integer(out, "depth", shape.most - 1);
        json_count(out, "count", chart->threads[thread].count - 1);
        json_integer(out, "trunk", shape.trunk);
        json_integer(out, "usual", shape.usual);
        json_close(out, '}');
    }
}

static void put_layers(struct request *request, bool plots) {
    json_open(&request->out, "rows", '[');
    for (enum layer_id id = 0; layer_of(id); id++)
        if (layer_of(id)->is_plot == plots && !layer_of(id)->is_chart)
            put_layer(request, id);
    if (!plots)
        put_charts(request);
    json_close(&request->out, ']');
}

struct activity {
    size_t count;
    double slice_ns;
    double slices[ACTIVITY_SLICES];
};

static void spread(struct activity *activity, int64_t from_ns, int64_t to_ns, int64_t busy_ns) {
    // A sample is an instant, but stands for the time before it.
    double from = fmin((double)from_ns, (double)to_ns - (double)busy_ns) / activity->slice_ns;
    double to = fmax((double)to_ns / activity->slice_ns, from + 1e-6);
    for (size_t i = (size_t)fmin(fmax(from, 0), ACTIVITY_SLICES);
         i < activity->count && (double)i < to; i++) {
        double share = (fmin(to, (double)i + 1) - fmax(from, (double)i)) / (to - from);
        activity->slices[i] += share * (double)busy_ns / activity->slice_ns;
    }
}

static void add_unsampled_time(struct activity *activity, struct trace *trace) {
    int64_t *since_ns =
        memory_zeroed((size_t)trace_last_id(trace, TRACE_THREADS) + 1, sizeof *since_ns);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_UNSAMPLED_TIME, &TRACE_EVERYTHING);
    for (const struct trace_unsampled_time *row; (row = trace_rows_next(rows));) {
        spread(activity, max_i64(since_ns[row->thread], trace_thread(trace, row->thread)->start_ns),
               row->time_ns, row->kernel_ns);
        since_ns[row->thread] = row->time_ns;
    }
    trace_rows_close(rows);
    free(since_ns);
}

// Threads that take turns gather the time of a sample over a longer while. So what does not fit on
// the CPUs was used earlier.
static void fit_on_cpus(struct activity *activity, double cpus) {
    for (size_t i = activity->count; cpus >= 1 && i--;) {
        if (i)
            activity->slices[i - 1] += fmax(activity->slices[i] - cpus, 0);
        activity->slices[i] = fmin(activity->slices[i], cpus);
    }
}

static double number_in_info(const struct trace *trace, const char *key) {
    const char *text = trace_info(trace, key, 0);
    return text ? (double)strtoul(text, NULL, 10) : 0;
}

// How many threads were on a CPU, or if there are no samples, inside a zone.
static void put_activity(struct request *request) {
    struct trace *trace = request->trace;
    bool has_samples = trace_row_count(trace, TRACE_SAMPLES) > 0;
    double end_ns = (double)max_i64(1, trace_end_ns(trace));
    double periods = has_samples ? end_ns / 1e9 * number_in_info(trace, "sample_hz") : 0;
    struct activity activity = {
        .count = periods > 0 ? (size_t)fmin(fmax(periods / SAMPLES_PER_SLICE, 1), ACTIVITY_SLICES)
                             : ACTIVITY_SLICES};
    activity.slice_ns = end_ns / (double)activity.count;
    const struct outline *outline =
        layer_outline(&request->reader->layers, has_samples ? LAYER_SAMPLES : LAYER_ZONES);
    ARRAY_EACH (cell, &outline->cells)
        if (!cell->depth && !trace_thread(trace, cell->owner)->groups_of)
            spread(&activity, cell->from_ns, cell->to_ns, cell->busy_ns);
    if (has_samples) {
        add_unsampled_time(&activity, trace);
        fit_on_cpus(&activity, number_in_info(trace, "cpus"));
    }
    json_open(&request->out, "activity", '[');
    for (size_t i = 0; i < activity.count; i++)
        json_put(&request->out, NULL, value_real(round(activity.slices[i] * 64) / 64));
    json_close(&request->out, ']');
}

static void add_effort(struct process_effort *effort, enum layer_id id, const struct cell *cell) {
    if (id == LAYER_SAMPLES) {
        add_capped(&effort->cpu_ns, cell->busy_ns);
    } else if (id == LAYER_ZONES) {
        effort->has_zones = true;
        add_capped(&effort->zone_ns, cell->depth ? 0 : max_i64(cell->busy_ns, 1));
    } else {
        add_capped(&effort->events, (int64_t)(cell->count & INT64_MAX));
    }
}

// Where the page opens.
static void put_main_work(struct request *request) {
    struct trace *trace = request->trace;
    struct process_effort *efforts =
        memory_zeroed((size_t)trace_last_id(trace, TRACE_PROCESSES) + 1, sizeof *efforts);
    for (enum layer_id id = 0; layer_of(id); id++) {
        if (id != LAYER_SAMPLES && id != LAYER_ZONES && !layer_of(id)->table)
            continue;
        const struct outline *outline = layer_outline(&request->reader->layers, id);
        ARRAY_EACH (cell, &outline->cells)
            add_effort(&efforts[trace_thread(trace, cell->owner)->process], id, cell);
    }
    struct trace_rows *rows = trace_rows_open(trace, TRACE_UNSAMPLED_TIME, &TRACE_EVERYTHING);
    for (const struct trace_unsampled_time *row; (row = trace_rows_next(rows));)
        add_capped(&efforts[trace_thread(trace, row->thread)->process].cpu_ns, row->kernel_ns);
    trace_rows_close(rows);
    struct main_work work = main_work_of(trace, efforts);
    free(efforts);
    json_open(&request->out, "main_work", '{');
    json_put(&request->out, "process", value_unless_zero(work.process));
    json_integer(&request->out, "from_ns", work.from_ns);
    json_integer(&request->out, "to_ns", work.to_ns);
    json_close(&request->out, '}');
}

void route_tracks(struct request *request) {
    put_layers(request, false);
    put_activity(request);
    put_main_work(request);
}

void route_plots(struct request *request) {
    put_layers(request, true);
    json_integer(&request->out, "usual_pool", heap_usual_pool(request->trace));
}
