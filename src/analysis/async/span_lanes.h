// Lays asynchronous spans out in lanes, so that none overlap.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "trace/reader.h"

// The spans of one process and name have lanes of their own. Zero-initialised but for `trace` it is
// empty. Spans that come in the order of their ends take the fewest lanes.
struct span_lanes {
    const struct trace *trace;
    struct map names, numbers;
    ARRAY(struct lane_group) groups;
};

// From 0.
uint32_t span_lanes_place(struct span_lanes *lanes, const struct trace_span *span);
void span_lanes_free(struct span_lanes *lanes);
