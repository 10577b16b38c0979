// Steps through the zones, calls, GPU zones, spans and steps of flows whose names, and the
// messages whose texts, contain some text.
#pragma once

#include "analysis/async/span_lanes.h"
#include "trace/zones.h"

enum search_kind {
    SEARCH_ZONE,
    SEARCH_CALL,
    SEARCH_MESSAGE,
    SEARCH_GPU_ZONE,
    SEARCH_SPAN,
    SEARCH_FLOW_STEP
};

// Matches are in the order of these members.
struct search_place {
    int64_t start_ns;
    uint32_t owner; // a thread or fiber, a GPU zone's context, or a span's group
    enum search_kind kind;
    uint32_t depth;
};

struct search_result {
    uint64_t matches;
    uint64_t rank; // from 1, or 0 if there are no matches
    struct search_place place;
    int64_t dur_ns;
};

// The first match after `from`, or the last before it; past the end it starts over. Case does not
// matter. Summaries stand in for all blocks of zones but those around `from` and the match.
struct search_result search_next(struct trace *trace, const struct span_layout *spans,
                                 const struct trace_filter *filter, const char *text,
                                 struct search_place from, bool backwards);
