// Has each thread that runs scripts take samples of itself at the full rate.
//
// A thread's own timer fires only at the kernel's ticks. Its *pacer* is a perf event of the
// recorder's, which sends it the same signal at the rest of that rate, and only in user mode. So no
// system call is ever interrupted, and the signals end with the recorder, or at an exec. The event
// may get only so far ahead of the thread's answers, as a full queue of signals would kill it.
#pragma once

#include "record/sampling/script_stacks.h"

// Start it zero-initialised but for the first two. One thread at a time.
struct pacers {
    struct script_stacks *scripts;
    int64_t period_ns;
    struct map by_tid;
};

// For each of the kernel's samples.
void pacers_see_sample(struct pacers *pacers, struct task_id task,
                       const struct trace_sample *sample);
// For a thread that has ended, or has another program now.
void pacers_forget(struct pacers *pacers, uint32_t tid);
void pacers_free(struct pacers *pacers);
