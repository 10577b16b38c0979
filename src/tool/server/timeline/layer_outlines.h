// Only zones have a pyramid in the file. The other layers get an outline of the whole trace in
// memory, which serves wide views; a view that is finer than that is narrow enough to be read.
#pragma once

#include "server/timeline/layers.h"

// What one reader keeps between requests. Zero-initialised but for `cache.trace` it is empty.
struct layer_outlines {
    struct layer_cache cache;
    struct outline of[LAYER_LIMIT];
    bool is_made[LAYER_LIMIT];
};

// The whole trace in a bounded number of cells, computed on first use.
const struct outline *layer_outline(struct layer_outlines *outlines, enum layer_id id);
// Fills and finishes the sink's outline with what overlaps the range, at the outline's grain. A
// plot also gets its last cell before the range.
void layer_cover(struct layer_outlines *outlines, enum layer_id id,
                 const struct trace_filter *filter, struct cell_sink sink);
// Leaves them empty, and usable.
void layer_outlines_free(struct layer_outlines *outlines);
