// Only zones have a pyramid in the file. The other layers get an outline of the whole trace in
// memory, which serves wide views; a view that is finer than that is narrow enough to be read.
#include "server/timeline/layers.h"

#include "base/numbers.h"

enum { CELLS_PER_LAYER = 1 << 17, GRAINS_OF_PYRAMID = 512 };

const struct outline *layer_cache_outline(struct layer_cache *cache, enum layer_id id) {
    struct outline *outline = &cache->outlines[id];
    if (cache->is_outlined[id])
        return outline;
    outline->budget = CELLS_PER_LAYER;
    while (layers[id].has_pyramid &&
           trace_end_ns(cache->trace) >> outline->shift > GRAINS_OF_PYRAMID)
        outline->shift++;
    layers[id].read(cache, &TRACE_EVERYTHING, &(struct cell_sink){.outline = outline});
    outline_finish(outline);
    cache->is_outlined[id] = true;
    return outline;
}

const struct frames *layer_cache_frames(struct layer_cache *cache) {
    if (!cache->frames)
        cache->frames = frames_load(cache->trace);
    return cache->frames;
}

const struct span_layout *layer_cache_spans(struct layer_cache *cache) {
    if (!cache->spans.spans.count)
        cache->spans = span_layout_compute(cache->trace);
    return &cache->spans;
}

const struct flows *layer_cache_flows(struct layer_cache *cache) {
    if (!cache->flows.count)
        cache->flows = flows_load(cache->trace);
    return &cache->flows;
}

uint32_t layer_cache_site_named(struct layer_cache *cache, const char *name) {
    if (!cache->sites_by_name.count)
        for (uint32_t id = trace_last_id(cache->trace, TRACE_SITES); id; id--)
            map_put(&cache->sites_by_name, (uintptr_t)trace_site(cache->trace, id)->name, id);
    return (uint32_t)map_get(&cache->sites_by_name, (uintptr_t)name);
}

void layer_cache_free(struct layer_cache *cache) {
    for (size_t id = 0; id < LAYER_COUNT; id++)
        outline_free(&cache->outlines[id]);
    if (cache->frames)
        frames_free(cache->frames);
    span_layout_free(&cache->spans);
    ARRAY_FREE(&cache->flows);
    map_free(&cache->sites_by_name);
    map_free(&cache->processes_by_context);
    *cache = (struct layer_cache){.trace = cache->trace};
}

static bool is_last_before(const struct outline *whole, const struct cell *cell, int64_t time_ns) {
    const struct cell *next = cell + 1;
    return cell->to_ns < time_ns && (cell == ARRAY_LAST(&whole->cells) ||
                                     !cells_share_row(cell, next) || next->to_ns >= time_ns);
}

static void cover_from_outline(struct layer_cache *cache, enum layer_id id,
                               const struct trace_filter *filter, struct cell_sink sink) {
    const struct layer *layer = &layers[id];
    const struct outline *whole = layer_cache_outline(cache, id);
    bool needs_detail = whole->shift > sink.outline->shift && !layer->reads_all;
    int64_t grain_ns = INT64_C(1) << whole->shift;
    // No short event that reaches into the range starts before this.
    struct trace_filter wider = *filter;
    if (needs_detail)
        wider.from_ns = ((filter->from_ns >> whole->shift) - 2) * grain_ns;
    ARRAY_EACH (cell, &whole->cells) {
        bool overlaps = cell->to_ns >= filter->from_ns && cell->from_ns < filter->to_ns;
        if ((overlaps && (!needs_detail || outline_is_long(whole, cell->longest_ns))) ||
            (layer->is_plot && is_last_before(whole, cell, wider.from_ns)))
            cell_sink_put(&sink, cell);
    }
    sink.shorter_than_ns = 2 * grain_ns;
    if (needs_detail)
        layer->read(cache, &wider, &sink);
}

void layer_cover(struct layer_cache *cache, enum layer_id id, const struct trace_filter *filter,
                 struct cell_sink sink) {
    if (layers[id].has_pyramid)
        layers[id].read(cache, filter, &sink);
    else
        cover_from_outline(cache, id, filter, sink);
    outline_finish(sink.outline);
}
