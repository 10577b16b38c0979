// The figures behind one box of a flame chart.
#pragma once

#include "analysis/chart/stack_chart.h"

enum box_choice { BOX_HEAVIEST, BOX_FIRST, BOX_LAST };

struct box_question {
    uint32_t thread, depth;
    int64_t from_ns, to_ns; // both included
    // The path that has the most of that time, or the first or last box that starts in it.
    enum box_choice choice;
};

// From the path's first slice in the range to its last, and on for as long as it lasts.
struct box_facts {
    uint32_t path; // 0 if there is no such box
    int64_t start_ns, end_ns;
    // Of the slices in between that have the path. In a wide view others lie among them.
    int64_t running_ns, preempted_ns, blocked_ns;
    int64_t self_ns; // in the function itself
    uint64_t samples;
    uint32_t stack;   // the one with the most time
    bool is_of_wait;  // that stack
    const char *file; // with the next, the function's line that has the most time; or ""
    uint32_t line;
};

struct box_facts box_facts_of(const struct stack_chart *chart, const struct box_question *question);
