// The kinds of event that the timeline draws, each as rows of cells.
//
// To add a kind, give it an id here, a reader and an entry in layers.c, and a lane in the page's
// timeline/tracks.ts.
#pragma once

#include "analysis/async/flows.h"
#include "analysis/async/span_lanes.h"
#include "analysis/frames/frames.h"
#include "server/timeline/outline.h"

enum layer_id {
    LAYER_ZONES,   // by thread and depth; the label is a site
    LAYER_WAITS,   // by thread, blocked at depth 0 and preempted at 1; the label is the waker
    LAYER_LOCKS,   // by thread; the label is the site that names the lock
    LAYER_CALLS,   // by thread and depth; the label is a site
    LAYER_GPU,     // by context and depth; the label is a site
    LAYER_FIBERS,  // runs, by thread with the fiber as the label, and again the other way round
    LAYER_SPANS,   // by group and lane; the label is the low 32 bits of the end, to tell them apart
    LAYER_FLOWS,   // steps, by thread or fiber; the label is the flow
    LAYER_SAMPLES, // by thread
    LAYER_MESSAGES, // by thread
    LAYER_STALLS,   // by thread
    LAYER_LOSSES,   // by thread, and all of them again with owner 0
    LAYER_FRAMES,   // by process and the site that names them; the label is the number
    LAYER_COUNTERS, // by process and the site that names them
    LAYER_HEAP,     // by process and pool
    LAYER_COUNT
};

// What one reader keeps between requests. Zero-initialised but for `trace` it is empty.
struct layer_cache {
    struct trace *trace;
    struct outline outlines[LAYER_COUNT]; // of the whole trace
    bool is_outlined[LAYER_COUNT];
    struct frames *frames;
    struct span_layout spans;
    struct flows flows;
    struct map sites_by_name;
    struct map processes_by_context; // of the GPU zones read so far
};

// Where a layer's reader puts its cells.
struct cell_sink {
    struct outline *outline;
    const struct map *depths; // if not NULL, by owner the wanted ones: first << 32 | end
    int64_t shorter_than_ns;  // if not 0, longer events are left out
};

struct layer {
    const char *name;
    // Gives at least the events that start in the filter's range.
    void (*read)(struct layer_cache *cache, const struct trace_filter *filter,
                 const struct cell_sink *sink);
    // Set if a row's depth is a key that stands for a name.
    const char *(*row_name)(const struct trace *trace, uint32_t depth);
    // Set if an owner is neither a thread nor a process. Good once the layer has its outline.
    uint32_t (*process_of)(const struct layer_cache *cache, uint32_t owner);
    // Set if such an owner has a name.
    const char *(*title_of)(const struct layer_cache *cache, uint32_t owner);
    bool has_site_labels;
    bool is_plot;
    bool has_pyramid;   // in the file, so that `read` is quick at any grain
    bool reads_all;     // `read` takes as long for any range
    bool tells_longest; // of each cell, to the page
};

extern const struct layer layers[LAYER_COUNT];

static inline void cell_sink_put(const struct cell_sink *sink, const struct cell *cell) {
    uint64_t depths = sink->depths ? map_get(sink->depths, cell->owner) : UINT32_MAX;
    if (cell->depth >= depths >> 32 && cell->depth < (uint32_t)depths &&
        (!sink->shorter_than_ns || cell->longest_ns < sink->shorter_than_ns))
        outline_add(sink->outline, cell);
}

// The whole trace in a bounded number of cells, computed on first use.
const struct outline *layer_cache_outline(struct layer_cache *cache, enum layer_id id);
const struct frames *layer_cache_frames(struct layer_cache *cache);
const struct span_layout *layer_cache_spans(struct layer_cache *cache);
const struct flows *layer_cache_flows(struct layer_cache *cache);
// The first site that has a name of the trace's.
uint32_t layer_cache_site_named(struct layer_cache *cache, const char *name);
// Leaves it empty, and usable.
void layer_cache_free(struct layer_cache *cache);

// Fills and finishes the sink's outline with what overlaps the range, at the outline's grain. A
// plot also gets its last cell before the range.
void layer_cover(struct layer_cache *cache, enum layer_id id, const struct trace_filter *filter,
                 struct cell_sink sink);
