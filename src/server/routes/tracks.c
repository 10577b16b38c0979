// Which rows the timeline has, and how busy the program was over time.
#include "server/routes.h"

#include "analysis/heap/heap_profile.h"
#include "base/numbers.h"
#include "trace/zones/pyramid.h"

#include <math.h>

enum { ACTIVITY_SLICES = 256 };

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
    const struct frames *frames = layer_cache_frames(&request->reader->layers);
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
    const struct layer *layer = &layers[id];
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
        json_integer(out, "process", layer->process_of(&request->reader->layers, sum->owner));
    if (layer->title_of)
        json_name(out, "title", layer->title_of(&request->reader->layers, sum->owner));
    if (layer->is_plot) {
        json_put(out, "low", value_real(sum->low));
        json_put(out, "high", value_real(sum->high));
    }
    if (id == LAYER_FRAMES)
        put_frame_times(request, sum);
    json_close(out, '}');
}

// One entry for each row that has a name, and otherwise for each owner.
static void put_layer(struct request *request, enum layer_id id) {
    const struct outline *outline = layer_cache_outline(&request->reader->layers, id);
    for (size_t next = 0; next < outline->cells.count;) {
        const struct cell *cells = outline->cells.items;
        struct cell sum = cells[next++];
        for (; next < outline->cells.count && cells[next].owner == sum.owner &&
               (!layers[id].row_name || cells[next].depth == sum.depth);
             next++) {
            cell_absorb(&sum, &cells[next]);
            sum.depth = cells[next].depth;
        }
        put_row(request, id, &sum);
    }
}

static void put_layers(struct request *request, bool plots) {
    json_open(&request->out, "rows", '[');
    for (enum layer_id id = 0; id < LAYER_COUNT; id++)
        if (layers[id].is_plot == plots)
            put_layer(request, id);
    json_close(&request->out, ']');
}

static void spread(double *slices, double slice_ns, const struct cell *cell) {
    // A sample is an instant, but stands for the time before it.
    double from =
        fmin((double)cell->from_ns, (double)cell->to_ns - (double)cell->busy_ns) / slice_ns;
    double to = fmax((double)cell->to_ns / slice_ns, from + 1e-6);
    for (size_t i = (size_t)fmin(fmax(from, 0), ACTIVITY_SLICES);
         i < ACTIVITY_SLICES && (double)i < to; i++) {
        double share = (fmin(to, (double)i + 1) - fmax(from, (double)i)) / (to - from);
        slices[i] += share * (double)cell->busy_ns / slice_ns;
    }
}

// How many threads were on a CPU, or if there are no samples, inside a zone.
static void put_activity(struct request *request) {
    bool has_samples = trace_row_count(request->trace, TRACE_SAMPLES) > 0;
    const struct outline *outline =
        layer_cache_outline(&request->reader->layers, has_samples ? LAYER_SAMPLES : LAYER_ZONES);
    double slices[ACTIVITY_SLICES] = {0};
    double slice_ns = (double)max_i64(1, trace_end_ns(request->trace)) / ACTIVITY_SLICES;
    ARRAY_EACH (cell, &outline->cells)
        if (!cell->depth)
            spread(slices, slice_ns, cell);
    json_open(&request->out, "activity", '[');
    for (size_t i = 0; i < ACTIVITY_SLICES; i++)
        json_put(&request->out, NULL, value_real(round(slices[i] * 64) / 64));
    json_close(&request->out, ']');
}

void route_tracks(struct request *request) {
    put_layers(request, false);
    put_activity(request);
}

void route_plots(struct request *request) {
    put_layers(request, true);
    json_integer(&request->out, "usual_pool", heap_usual_pool(request->trace));
}
