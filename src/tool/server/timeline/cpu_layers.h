// The layers of samples, waits and runs on cores. They and the flame charts come from two tables,
// which may be huge, so for the whole trace all are made in one reading.
#pragma once

#include "server/timeline/layers.h"

void samples_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                        const struct cell_sink *sink);
void waits_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                      const struct cell_sink *sink);
void cores_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                      const struct cell_sink *sink);

// Adds to the three outlines, and gives the cache its chart.
void cpu_layers_read_all(struct layer_cache *cache, struct outline *samples, struct outline *waits,
                         struct outline *cores);
