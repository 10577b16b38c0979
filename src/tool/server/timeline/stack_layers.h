// The threads' flame charts as layers. A chart of the whole trace is kept. If it is blurred, a view
// that would show that is narrow enough to be read from the file.
#pragma once

#include "analysis/chart/box_facts.h"
#include "server/timeline/layers.h"

// A label is a function's index in the cache's `paths`, plus 1. It is 0 in a crowd of functions.
void stack_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                      const struct cell_sink *sink);
void stack_waits_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                            const struct cell_sink *sink);
struct box_facts stack_layer_find(struct layer_cache *cache, const struct box_question *question);
