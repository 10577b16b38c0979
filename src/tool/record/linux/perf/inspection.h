// Looks at blocked threads from outside, so that a hang has its stacks and locks whatever else is
// recorded. Needs the sampler's lock.
#pragma once

#include "record/linux/perf/live_processes.h"
#include "record/linux/stacks/stack_copy.h"
#include "record/sampling/sampler.h"
#include "record/sampling/waits.h"

// All is borrowed.
struct inspector {
    const struct sampler_options *options;
    struct waits *waits;
    struct live_processes *processes;
    struct copy_unwinder *unwinder;
};

// Its id is 0 if the thread runs, or may not be looked at.
struct unwound_stack inspector_take_stack(const struct inspector *inspector, struct task_id task);
void inspector_look_at_all(const struct inspector *inspector, struct site_source sites);
