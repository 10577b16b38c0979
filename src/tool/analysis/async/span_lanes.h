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

// The spans of one process and name. Groups count from 1.
struct span_group {
    uint32_t process;
    const char *name;
};

struct laid_span {
    int64_t time_ns, dur_ns;
    uint32_t group, lane, thread;
};

// A span's lane depends on all spans before it, so they are laid out once and kept.
struct span_layout {
    ARRAY(struct span_group) groups;
    ARRAY(struct laid_span) spans;
};

struct span_layout span_layout_compute(struct trace *trace);
void span_layout_free(struct span_layout *layout);
