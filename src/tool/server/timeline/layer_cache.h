// What the layers compute of the whole trace on first use, and one reader keeps between requests.
#pragma once

#include "analysis/async/flows.h"
#include "analysis/async/span_lanes.h"
#include "analysis/chart/chart_boxes.h"
#include "analysis/frames/frames.h"
#include "base/map.h"

// Zero-initialised but for `trace` it is empty.
struct layer_cache {
    struct trace *trace;
    struct frames *frames;
    struct span_layout spans;
    struct flows flows;
    struct function_paths paths;
    struct stack_chart chart;
    struct path_scales scales;
    struct map sites_by_name;
    struct map processes_by_context; // of the GPU zones read so far, each below its device's site
};

const struct frames *layer_cache_frames(struct layer_cache *cache);
const struct span_layout *layer_cache_spans(struct layer_cache *cache);
const struct flows *layer_cache_flows(struct layer_cache *cache);
const struct stack_chart *layer_cache_chart(struct layer_cache *cache);
// The first site that has a name of the trace's.
uint32_t layer_cache_site_named(struct layer_cache *cache, const char *name);
// Leaves it empty, and usable.
void layer_cache_free(struct layer_cache *cache);
