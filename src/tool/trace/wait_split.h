// A thread that was woken is no longer blocked, though it may still have to wait for a CPU.
#pragma once

#include "base/numbers.h"
#include "trace/rows.h"

#include <stdbool.h>

// Ends a blocking wait at `woken_ns`, and gives the time after that to `rest`, as preempted. False,
// with nothing changed, if there is no such time.
static inline bool wait_split(struct trace_wait *wait, int64_t woken_ns, struct trace_wait *rest) {
    int64_t blocked_ns = max_i64(woken_ns - wait->time_ns, 0);
    if (wait->preempted || blocked_ns >= wait->dur_ns)
        return false;
    *rest = (struct trace_wait){.time_ns = wait->time_ns + blocked_ns,
                                .thread = wait->thread,
                                .preempted = 1,
                                .dur_ns = wait->dur_ns - blocked_ns,
                                .ended = wait->ended,
                                .cpu = wait->cpu,
                                .origin = wait->origin,
                                .woken = 1};
    wait->dur_ns = blocked_ns;
    wait->woken = 1;
    return true;
}

// For a wait inside a call that ran into its timeout. The kernel's timer starts after the call
// does, and may fire late by the thread's timer slack, or for poll() by a thousandth.
static inline bool wait_split_at_timeout(struct trace_wait *wait, int64_t timeout_ns,
                                         struct trace_wait *rest) {
    enum { USUAL_SLACK_NS = 50000 };
    if (timeout_ns <= 0 || timeout_ns >= wait->dur_ns || wait->dur_ns > INT64_MAX / 4)
        return false;
    return wait_split(wait, wait->time_ns + timeout_ns + max_i64(USUAL_SLACK_NS, timeout_ns / 1000),
                      rest);
}
