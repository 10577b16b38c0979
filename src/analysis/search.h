// Steps through the zones, calls and GPU zones whose names, and the messages whose texts, contain
// some text.
#pragma once

#include "trace/zones.h"

enum search_kind { SEARCH_ZONE, SEARCH_CALL, SEARCH_MESSAGE, SEARCH_GPU_ZONE };

// Matches are in the order of these members.
struct search_place {
    int64_t start_ns;
    uint32_t owner; // a thread, or a GPU zone's context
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
struct search_result search_next(struct trace *trace, const struct trace_filter *filter,
                                 const char *text, struct search_place from, bool backwards);
