// Says, and notes in the trace, which of the sources that were asked for gave nothing or too
// little.
#pragma once

#include "record/session_state.h"

struct yields {
    int64_t sampled_ns; // the CPU time that the trace accounts for
    struct drain_totals drained;
};

// Once every source has finished, and the result has its counts of tasks.
void gaps_report(struct session *session, const struct yields *yields, int64_t end_ns);
