// The next or previous event of one row of the timeline, however far away or small it is.
#include "server/routes.h"

#include "analysis/selection.h"
#include "base/numbers.h"
#include "server/timeline/stack_layers.h"
#include "trace/zones.h"

enum { GRAINS = 1024 };

// Events of one row that start together are instants, but for the last.
struct position {
    int64_t start_ns;
    bool lasts;
    int64_t nth; // among the instants
};

struct hunt {
    struct layer_outlines *outlines;
    enum layer_id layer;
    struct map depths;
    const bool *threads;
    struct position from, found;
    int64_t dur_ns;
    int direction; // 1 or -1
};

static int compare_positions(struct position a, struct position b) {
    if (a.start_ns != b.start_ns)
        return COMPARE(a.start_ns, b.start_ns);
    return a.lasts != b.lasts ? COMPARE(a.lasts, b.lasts) : COMPARE(a.nth, b.nth);
}

// At a grain of 1 ns a cell is one event, or all the instants of one time.
static bool take_nearest(struct hunt *hunt, const struct outline *outline) {
    bool has_found = false;
    ARRAY_EACH (cell, &outline->cells) {
        struct position place = {cell->from_ns, cell->to_ns > cell->from_ns, 0};
        int64_t last = place.lasts ? 0 : max_i64((int64_t)cell->count - 1, 0);
        if (place.start_ns == hunt->from.start_ns && place.lasts == hunt->from.lasts)
            place.nth = max_i64(0, min_i64(hunt->from.nth + hunt->direction, last));
        else if (hunt->direction < 0)
            place.nth = last;
        if (compare_positions(place, hunt->from) != hunt->direction ||
            (has_found && compare_positions(hunt->found, place) != hunt->direction))
            continue;
        has_found = true;
        hunt->found = place;
        hunt->dur_ns = cell->to_ns - cell->from_ns;
    }
    return has_found;
}

// The layer gives a zone in pieces, one for each block that it was open in.
static void cover_with_whole_zones(struct trace *trace, const struct trace_filter *filter,
                                   const struct cell_sink *sink) {
    struct trace_zones *zones = trace_zones_open_overlapping(trace, filter);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        cell_sink_put(sink, &(struct cell){.owner = zone->thread,
                                           .depth = zone->depth,
                                           .from_ns = zone->start_ns,
                                           .to_ns = zone->start_ns + zone->dur_ns,
                                           .count = 1,
                                           .longest_ns = zone->dur_ns});
    trace_zones_close(zones);
    outline_finish(sink->outline);
}

// Looks closer and closer at what a coarse picture has, so that empty time is never read. Only the
// edges of a long cell can hide other events.
// NOLINTNEXTLINE(misc-no-recursion): each level is a hundred times narrower
static bool hunt_in(struct hunt *hunt, int64_t from_ns, int64_t to_ns) {
    struct outline outline = {0};
    while ((to_ns - from_ns) >> outline.shift > GRAINS)
        outline.shift++;
    struct trace_filter filter = {.from_ns = from_ns, .to_ns = to_ns, .threads = hunt->threads};
    struct cell_sink sink = {.outline = &outline, .depths = &hunt->depths};
    if (hunt->layer == LAYER_ZONES && !outline.shift)
        cover_with_whole_zones(hunt->outlines->cache.trace, &filter, &sink);
    else
        layer_cover(hunt->outlines, hunt->layer, &filter, sink);
    bool has_found = !outline.shift && take_nearest(hunt, &outline);
    int64_t margin_ns = INT64_C(2) << outline.shift;
    size_t edges = outline.shift ? 2 * outline.cells.count : 0;
    for (size_t i = 0; i < edges && !has_found; i++) {
        size_t edge = hunt->direction > 0 ? i : edges - 1 - i;
        const struct cell *cell = &outline.cells.items[edge / 2];
        int64_t edge_ns = edge % 2 ? cell->to_ns : cell->from_ns;
        int64_t first_ns = max_i64(from_ns, edge_ns - margin_ns);
        int64_t end_ns = min_i64(to_ns, edge_ns + margin_ns);
        has_found = first_ns < end_ns && hunt_in(hunt, first_ns, end_ns);
    }
    outline_free(&outline);
    return has_found;
}

// A flame chart's picture leaves out what is rare.
static bool hunt_box(struct hunt *hunt, struct box_question question) {
    question.choice = hunt->direction > 0 ? BOX_FIRST : BOX_LAST;
    struct box_facts facts = stack_layer_find(&hunt->outlines->cache, &question);
    hunt->found.start_ns = facts.start_ns;
    hunt->dur_ns = facts.end_ns - facts.start_ns;
    return facts.path && COMPARE(facts.start_ns, hunt->from.start_ns) == hunt->direction;
}

static enum layer_id request_layer(struct request *request) {
    const char *names[LAYER_LIMIT + 1] = {0};
    for (enum layer_id id = 0; layer_of(id); id++)
        names[id] = layer_of(id)->name;
    return request_choice(request, "layer", names);
}

void route_neighbour(struct request *request) {
    int64_t dur_ns = request_time(request, "dur", 0);
    struct hunt hunt = {.outlines = &request->reader->layers,
                        .layer = request_layer(request),
                        .from = {request_time(request, "start", 0), dur_ns > 0,
                                 request_integer(request, "nth", 0, INT32_MAX, 0)},
                        .direction = request_integer(request, "backwards", 0, 1, 0) ? -1 : 1};
    uint32_t owner = (uint32_t)request_integer(request, "owner", 0, UINT32_MAX, 0);
    uint32_t depth = (uint32_t)request_integer(request, "depth", 0, UINT32_MAX - 1, 0);
    if (request_failed(request))
        return;
    const struct layer *layer = layer_of(hunt.layer);
    bool *threads = select_no_threads(request->trace);
    if (owner <= trace_last_id(request->trace, TRACE_THREADS))
        threads[owner] = true;
    hunt.threads = layer->row_name || layer->process_of ? NULL : threads;
    map_put(&hunt.depths, owner, map_pair_key(depth, depth + 1));
    int64_t end_ns = min_i64(trace_end_ns(request->trace), REQUEST_TIME_LIMIT) + 1;
    int64_t from_ns = hunt.direction > 0 ? hunt.from.start_ns : -end_ns;
    int64_t to_ns = hunt.direction > 0 ? end_ns : hunt.from.start_ns + 1;
    // A box of a wide view stands for many, which are passed with it.
    struct box_question box = {.thread = owner,
                               .depth = depth,
                               .from_ns = hunt.direction > 0 ? from_ns + max_i64(dur_ns, 1) : 0,
                               .to_ns = hunt.direction > 0 ? end_ns : hunt.from.start_ns - 1};
    if (hunt.layer == LAYER_STACKS ? hunt_box(&hunt, box)
                                   : from_ns < to_ns && hunt_in(&hunt, from_ns, to_ns)) {
        json_open(&request->out, "found", '{');
        json_integer(&request->out, "start_ns", hunt.found.start_ns);
        json_integer(&request->out, "dur_ns", hunt.dur_ns);
        json_integer(&request->out, "nth", hunt.found.nth);
        json_close(&request->out, '}');
    }
    map_free(&hunt.depths);
    free(threads);
}
