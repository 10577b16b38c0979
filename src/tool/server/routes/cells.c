// What some rows of the timeline hold in a range, in as many cells as the screen can tell apart.
#include "server/routes.h"

#include "analysis/selection.h"
#include "base/numbers.h"
#include "server/timeline/hops.h"

enum {
    MOST_PIXELS = 16384,
    MOST_HOPS = 1000,
    STEP_BITS = 4, // places are told in sixteenths of a grain
    FULL = 8,      // the fill of a cell that events cover
};

struct picture {
    struct request *request;
    struct json *out;
    struct trace_filter range;
    unsigned shift;
    int64_t previous_start; // in steps
    struct map sites;       // those that labels refer to
    struct map functions;   // likewise
};

static int64_t steps_to(const struct picture *picture, int64_t time_ns) {
    const struct trace_filter *range = &picture->range;
    int64_t offset_ns = min_i64(max_i64(time_ns, range->from_ns), range->to_ns) - range->from_ns;
    return offset_ns << STEP_BITS >> picture->shift;
}

static int fill_of(const struct picture *picture, const struct cell *cell) {
    int64_t width_ns = max_i64(cell->to_ns - cell->from_ns, INT64_C(1) << picture->shift);
    double share = (double)cell->busy_ns / (double)width_ns;
    return share >= 1 ? FULL : share <= 0 ? 1 : 1 + (int)(share * FULL);
}

static bool is_crowd(const struct outline *outline, const struct cell *cell) {
    return cell->count > 1 && !outline_is_whole(outline, cell);
}

// Neighbouring crowds that would be drawn alike are sent as one. Returns the cell after them.
static const struct cell *take_run(const struct picture *picture, const struct outline *outline,
                                   const struct cell *first, const struct cell *end,
                                   struct cell *run) {
    const struct cell *next = first + 1;
    while (next < end && is_crowd(outline, first) && is_crowd(outline, next) &&
           next->label == first->label && fill_of(picture, next) == fill_of(picture, first) &&
           (next->from_ns - run->to_ns) >> picture->shift <= 0)
        cell_absorb(run, next++);
    return next;
}

// Its distance from the previous one's start, width, count, fill, label and maybe longest.
static void put_span(struct picture *picture, const struct layer *layer, const struct cell *cell,
                     int fill) {
    if (cell->to_ns < picture->range.from_ns)
        return;
    struct json *out = picture->out;
    int64_t from = steps_to(picture, cell->from_ns);
    json_integer(out, NULL, from - picture->previous_start);
    json_integer(out, NULL, steps_to(picture, cell->to_ns) - from);
    json_count(out, NULL, cell->count);
    json_integer(out, NULL, fill);
    json_integer(out, NULL, cell->label);
    if (layer->tells_longest)
        json_integer(out, NULL, cell->longest_ns);
    if (layer->has_site_labels)
        map_put(&picture->sites, cell->label, 1);
    if (layer->is_chart && cell->label)
        map_put(&picture->functions, cell->label, 1);
    picture->previous_start = from;
}

static void put_spans(struct picture *picture, const struct layer *layer,
                      const struct outline *outline, const struct cell *cell,
                      const struct cell *end) {
    for (picture->previous_start = 0; cell < end;) {
        const struct cell *first = cell;
        struct cell run = *first;
        cell = layer->tells_longest ? first + 1 : take_run(picture, outline, first, end, &run);
        // The pyramid counts with a long zone the short ones that start in the same grain.
        if (first->count > 1 && outline_is_whole(outline, first)) {
            struct cell others = run;
            others.to_ns = run.from_ns += INT64_C(1) << picture->shift;
            others.count--;
            run.count = 1;
            put_span(picture, layer, &others, FULL);
        }
        put_span(picture, layer, &run, fill_of(picture, first));
    }
}

// Each is its place, and its lowest, highest and last value.
static void put_points(const struct picture *picture, const struct cell *cell,
                       const struct cell *end) {
    for (; cell < end; cell++) {
        if (cell + 1 < end && cell[1].to_ns < picture->range.from_ns)
            continue;
        bool is_before = cell->to_ns < picture->range.from_ns;
        json_integer(picture->out, NULL, steps_to(picture, cell->from_ns));
        json_put(picture->out, NULL, value_real(is_before ? cell->last : cell->low));
        json_put(picture->out, NULL, value_real(is_before ? cell->last : cell->high));
        json_put(picture->out, NULL, value_real(cell->last));
    }
}

static void put_rows(struct picture *picture, const struct layer *layer,
                     const struct outline *outline) {
    struct json *out = picture->out;
    for (size_t first = 0, end = 0; first < outline->cells.count; first = end) {
        const struct cell *cells = outline->cells.items;
        while (end < outline->cells.count && cells_share_row(&cells[first], &cells[end]))
            end++;
        json_open(out, NULL, '{');
        json_text(out, "layer", layer->name);
        json_integer(out, "owner", cells[first].owner);
        json_integer(out, "depth", cells[first].depth);
        json_integer(out, "stride", layer->is_plot ? 4 : 5 + layer->tells_longest);
        json_open(out, "cells", '[');
        if (layer->is_plot)
            put_points(picture, cells + first, cells + end);
        else
            put_spans(picture, layer, outline, cells + first, cells + end);
        json_close(out, ']');
        json_close(out, '}');
    }
}

// The layer's parameter lists, for each owner, its id and its first and end depth.
static void put_layer(struct picture *picture, enum layer_id id) {
    struct request *request = picture->request;
    size_t count;
    const uint32_t *wanted = request_numbers(request, layer_of(id)->name, &count);
    if (count % 3)
        request_fail(request, HTTP_BAD_REQUEST, "%s: give triples of owner, first and end depth",
                     layer_of(id)->name);
    if (!count || request_failed(request))
        return;
    struct map depths = {0};
    bool *threads = select_no_threads(request->trace);
    for (const uint32_t *triple = wanted; triple < wanted + count; triple += 3) {
        if (triple[2])
            map_put(&depths, triple[0], map_pair_key(triple[1], triple[2]));
        if (triple[0] <= trace_last_id(request->trace, TRACE_THREADS))
            threads[triple[0]] = true;
    }
    struct trace_filter filter = picture->range;
    filter.threads = layer_of(id)->row_name || layer_of(id)->process_of ? NULL : threads;
    struct outline outline = {.shift = picture->shift};
    layer_cover(&request->reader->layers, id, &filter, (struct cell_sink){&outline, &depths, 0});
    put_rows(picture, layer_of(id), &outline);
    outline_free(&outline);
    map_free(&depths);
    free(threads);
}

static void put_sites(const struct picture *picture) {
    struct json *out = picture->out;
    json_open(out, "sites", '[');
    MAP_EACH (entry, &picture->sites) {
        const struct trace_site *site = trace_site(picture->request->trace, (uint32_t)entry->key);
        json_open(out, NULL, '{');
        json_count(out, "id", entry->key);
        json_name(out, "name", site->name);
        json_integer(out, "color", site->color);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void put_functions(const struct picture *picture) {
    struct json *out = picture->out;
    const struct function_paths *paths = &picture->request->reader->layers.cache.paths;
    json_open(out, "functions", '[');
    MAP_EACH (entry, &picture->functions) {
        const struct path_function *function = &paths->functions.items[entry->key - 1];
        json_open(out, NULL, '{');
        json_count(out, "id", entry->key);
        json_name(out, "name", function->name);
        json_text(out, "module", trace_module(paths->trace, function->module)->path);
        json_close(out, '}');
    }
    json_close(out, ']');
}

// Each is its flow, and the track and time of both ends.
static void put_hops(const struct picture *picture) {
    struct request *request = picture->request;
    struct json *out = picture->out;
    size_t most = (size_t)request_integer(request, "hops", 0, MOST_HOPS, 0);
    uint32_t track = (uint32_t)request_integer(request, "step_track", 0, UINT32_MAX, 0);
    int64_t time_ns = request_time(request, "step_time", 0);
    if (!most || request_failed(request))
        return;
    const struct flows *flows = layer_cache_flows(&request->reader->layers.cache);
    uint32_t chosen = track ? flow_at(flows, track, time_ns) : 0;
    struct hops hops = hops_in(flows, &picture->range, chosen, most);
    json_integer(out, "chosen_flow", chosen);
    json_open(out, "hops", '[');
    ARRAY_EACH (hop, &hops) {
        json_open(out, NULL, '[');
        json_integer(out, NULL, hop->to->flow);
        for (const struct flow_step *step = hop->to - 1; step <= hop->to; step++) {
            json_integer(out, NULL, flow_step_track(step));
            json_integer(out, NULL, step->time_ns);
        }
        json_close(out, ']');
    }
    json_close(out, ']');
    ARRAY_FREE(&hops);
}

void route_cells(struct request *request) {
    struct picture picture = {.request = request, .out = &request->out};
    struct trace_filter *range = &picture.range;
    range->from_ns = request_time(request, "from", 0);
    range->to_ns =
        request_time(request, "to", min_i64(trace_end_ns(request->trace) + 1, REQUEST_TIME_LIMIT));
    int64_t pixels = request_integer(request, "pixels", 1, MOST_PIXELS, 1024);
    if (range->from_ns >= range->to_ns) {
        request_fail(request, HTTP_BAD_REQUEST, "from must be earlier than to");
        return;
    }
    // Grains are powers of two, like the pyramid's, so that cells keep their places in a pan.
    while ((range->to_ns - range->from_ns) >> picture.shift > pixels)
        picture.shift++;
    json_integer(picture.out, "from_ns", range->from_ns);
    json_integer(picture.out, "to_ns", range->to_ns);
    json_integer(picture.out, "grain_ns", INT64_C(1) << picture.shift);
    json_open(picture.out, "rows", '[');
    for (enum layer_id id = 0; layer_of(id); id++)
        put_layer(&picture, id);
    json_close(picture.out, ']');
    put_sites(&picture);
    put_functions(&picture);
    put_hops(&picture);
    map_free(&picture.functions);
    map_free(&picture.sites);
}
