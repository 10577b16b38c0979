// The kinds of event that the timeline draws, each as rows of cells.
//
// A table that trace/tables.inc declares IN_VIEWER has a layer of its name, with no code here. Any
// other kind has an id here, an entry in layers.c, and a lane in the page's timeline/tracks.ts.
#pragma once

#include "server/timeline/layer_cache.h"
#include "server/timeline/outline.h"

enum layer_id {
    LAYER_ZONES,   // by thread and depth; the label is a site
    LAYER_WAITS,   // by thread, blocked at depth 0 and preempted at 1; the label is the waker
    LAYER_LOCKS,   // by thread; the label is the site that names the lock
    LAYER_GPU,     // by context and depth; the label is a site
    LAYER_FIBERS,  // runs, by thread with the fiber as the label, and again the other way round
    LAYER_SPANS,   // by group and lane; the label is the low 32 bits of the end, to tell them apart
    LAYER_FLOWS,   // steps, by thread or fiber; the label is the flow
    LAYER_SAMPLES, // by thread
    LAYER_STACKS,  // by thread and depth; the label is a function: see stack_layers.h
    LAYER_STACK_WAITS,   // by thread: where its stacks are mostly those of waits
    LAYER_CORES,         // runs, by CPU; the label is the thread
    LAYER_STALLS,        // by thread
    LAYER_LOSSES,        // by thread, and all of them again with owner 0
    LAYER_FRAMES,        // by process and the site that names them; the label is the number
    LAYER_COUNTERS,      // by process and the site that names them
    LAYER_HEAP,          // by process and pool
    LAYER_FIRST_DEFAULT, // these are by thread and depth; the label is the site, if there is one
    LAYER_LIMIT = LAYER_FIRST_DEFAULT + TRACE_TABLE_LIMIT - TRACE_FIRST_EVENT_TABLE
};

// Where a layer's reader puts its cells.
struct cell_sink {
    struct outline *outline;
    const struct map *depths; // if not NULL, by owner the wanted ones: first << 32 | end
    int64_t shorter_than_ns;  // if not 0, longer events are left out
};

struct layer {
    const char *name;
    // NULL if the rows of `table` are read as those of a default layer are.
    void (*read)(struct layer_cache *cache, const struct trace_filter *filter,
                 const struct cell_sink *sink);
    // Set if a row's depth is a key that stands for a name.
    const char *(*row_name)(const struct trace *trace, uint32_t depth);
    // Set if an owner is neither a thread nor a process. Good once the layer has its outline.
    uint32_t (*process_of)(const struct layer_cache *cache, uint32_t owner);
    // Set if such an owner has a name.
    const char *(*title_of)(const struct layer_cache *cache, uint32_t owner);
    enum trace_table table;
    bool has_site_labels;
    bool is_plot;
    bool has_pyramid;   // in the file, so that `read` is quick at any grain
    bool is_chart;      // `read` is quick at any grain too, and what it gives depends on the grain
    bool reads_all;     // `read` takes as long for any range
    bool tells_longest; // of each cell, to the page
};

// NULL past the last. Any thread may ask.
const struct layer *layer_of(enum layer_id id);
// Gives at least the events that start in the filter's range.
void layer_read(const struct layer *layer, struct layer_cache *cache,
                const struct trace_filter *filter, const struct cell_sink *sink);

static inline void cell_sink_put(const struct cell_sink *sink, const struct cell *cell) {
    uint64_t depths = sink->depths ? map_get(sink->depths, cell->owner) : UINT32_MAX;
    if (cell->depth >= depths >> 32 && cell->depth < (uint32_t)depths &&
        (!sink->shorter_than_ns || cell->longest_ns < sink->shorter_than_ns))
        outline_add(sink->outline, cell);
}
