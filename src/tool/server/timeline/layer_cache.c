#include "server/timeline/layer_cache.h"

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

const struct stack_chart *layer_cache_chart(struct layer_cache *cache) {
    cache->paths.trace = cache->trace;
    if (!cache->chart.threads)
        cache->chart = stack_chart_load(cache->trace, &cache->paths, &TRACE_EVERYTHING,
                                        stack_chart_usual_blur(cache->trace));
    return &cache->chart;
}

uint32_t layer_cache_site_named(struct layer_cache *cache, const char *name) {
    uint32_t last = trace_last_id(cache->trace, TRACE_SITES);
    for (uint32_t id = 1; id <= last && !map_get(&cache->sites_by_name, (uintptr_t)name); id++)
        if (trace_site(cache->trace, id)->name == name)
            map_put(&cache->sites_by_name, (uintptr_t)name, id);
    return (uint32_t)map_get(&cache->sites_by_name, (uintptr_t)name);
}

void layer_cache_free(struct layer_cache *cache) {
    if (cache->frames)
        frames_free(cache->frames);
    span_layout_free(&cache->spans);
    ARRAY_FREE(&cache->flows);
    stack_chart_free(&cache->chart);
    function_paths_free(&cache->paths);
    path_scales_free(&cache->scales);
    map_free(&cache->sites_by_name);
    map_free(&cache->processes_by_context);
    *cache = (struct layer_cache){.trace = cache->trace};
}
