// Steps through the events that have some text in their names, texts or functions.
#pragma once

#include "analysis/async/span_lanes.h"
#include "analysis/chart/stack_chart.h"
#include "trace/zones.h"

enum search_kind {
    SEARCH_ZONE,
    SEARCH_CALL,
    SEARCH_MESSAGE,
    SEARCH_GPU_ZONE,
    SEARCH_SPAN,
    SEARCH_FLOW_STEP,
    SEARCH_LOCK_WAIT,
    SEARCH_LOSS,
    SEARCH_BOX, // of a flame chart
    // These two stand in where the chart has no box for a function.
    SEARCH_SAMPLE,
    SEARCH_WAIT,
    SEARCH_OTHER // never a match
};

enum search_length { SEARCH_INSTANT, SEARCH_LASTING, SEARCH_ANY_LENGTH };

// Matches are in the order of these members.
struct search_place {
    int64_t start_ns;
    uint32_t owner; // a thread or fiber, a GPU zone's context, or a span's group
    enum search_kind kind;
    uint32_t depth;
    enum search_length length;
    uint32_t nth; // among a thread's messages of one time
};

// The owners whose tracks are shown, each as a key.
struct search_owners {
    struct map threads, contexts, groups;
};

struct search_question {
    const char *text; // its case does not matter
    struct trace_filter filter;
    const struct search_owners *owners; // NULL for all
    struct search_place from;
    bool backwards;

    const struct span_layout *spans;
    // Called only if a function has the text in its name. It may give NULL.
    const struct stack_chart *(*get_chart)(void *context);
    void *context;
};

struct search_result {
    uint64_t matches;
    uint64_t rank;     // from 1, or 0 if there are no matches
    uint64_t own_rank; // of the place that the search started from, or 0 if that is no match
    struct search_place place;
    int64_t dur_ns;
    bool started_over;
    bool is_function; // some function has the text in its name, though maybe no event has it
};

// The first match after `from`, or the last before it; past the end it starts over. Summaries stand
// in for all blocks of zones but those with texts, and those around `from` and the match.
struct search_result search_next(struct trace *trace, const struct search_question *question);
