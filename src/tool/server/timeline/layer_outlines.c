#include "server/timeline/layer_outlines.h"

#include "base/numbers.h"
#include "server/timeline/cpu_layers.h"

enum { CELLS_PER_LAYER = 1 << 17, GRAINS_OF_PYRAMID = 512 };

static void make_cpu_outlines(struct layer_outlines *outlines) {
    static const enum layer_id ids[] = {LAYER_SAMPLES, LAYER_WAITS, LAYER_CORES};
    struct outline *of = outlines->of;
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        of[ids[i]].budget = CELLS_PER_LAYER;
    cpu_layers_read_all(&outlines->cache, &of[LAYER_SAMPLES], &of[LAYER_WAITS], &of[LAYER_CORES]);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        outline_finish(&of[ids[i]]);
        outlines->is_made[ids[i]] = true;
    }
}

const struct outline *layer_outline(struct layer_outlines *outlines, enum layer_id id) {
    struct outline *outline = &outlines->of[id];
    if (!outlines->is_made[id] && (id == LAYER_SAMPLES || id == LAYER_WAITS || id == LAYER_CORES))
        make_cpu_outlines(outlines);
    if (outlines->is_made[id])
        return outline;
    const struct layer *layer = layer_of(id);
    outline->budget = CELLS_PER_LAYER;
    while ((layer->has_pyramid || layer->is_chart) &&
           trace_end_ns(outlines->cache.trace) >> outline->shift > GRAINS_OF_PYRAMID)
        outline->shift++;
    layer_read(layer, &outlines->cache, &TRACE_EVERYTHING, &(struct cell_sink){.outline = outline});
    outline_finish(outline);
    outlines->is_made[id] = true;
    return outline;
}

void layer_outlines_free(struct layer_outlines *outlines) {
    for (size_t id = 0; id < LAYER_LIMIT; id++)
        outline_free(&outlines->of[id]);
    layer_cache_free(&outlines->cache);
    *outlines = (struct layer_outlines){.cache = outlines->cache};
}

static bool is_last_before(const struct outline *whole, const struct cell *cell, int64_t time_ns) {
    const struct cell *next = cell + 1;
    return cell->to_ns < time_ns && (cell == ARRAY_LAST(&whole->cells) ||
                                     !cells_share_row(cell, next) || next->to_ns >= time_ns);
}

static void cover_from_outline(struct layer_outlines *outlines, enum layer_id id,
                               const struct trace_filter *filter, struct cell_sink sink) {
    const struct layer *layer = layer_of(id);
    const struct outline *whole = layer_outline(outlines, id);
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
        layer_read(layer, &outlines->cache, &wider, &sink);
}

void layer_cover(struct layer_outlines *outlines, enum layer_id id,
                 const struct trace_filter *filter, struct cell_sink sink) {
    if (layer_of(id)->has_pyramid || layer_of(id)->is_chart)
        layer_read(layer_of(id), &outlines->cache, filter, &sink);
    else
        cover_from_outline(outlines, id, filter, sink);
    outline_finish(sink.outline);
}
