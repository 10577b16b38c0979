// Gives samples and waits their stacks, and then writes them. Report everything in order of time.
//
// The kernel logs a stack as an event of its own, which names only the thread and the time of its
// cause: a sample, or the switch that ended a wait. Where it cannot walk the user's half just
// then, it logs the kernel's half alone. The other follows when the thread leaves the kernel,
// once for all the halves since it entered.
#pragma once

#include "record/etw/payloads.h"
#include "record/sampling/waits.h"
#include "record/stacks/stacks.h"

struct etw_cause;

// Of one thread. Start it zero-initialised, with `space` set.
struct etw_causes {
    const struct address_space *space;
    ARRAY(struct etw_cause) waiting; // oldest first
};

// Start it zero-initialised, with `writer` and `stacks` set.
struct etw_matcher {
    struct trace_writer *writer;
    struct stacks *stacks;
    size_t held_bytes;
    // Rows that were written without their stack or a half of it, and stacks without a cause.
    uint64_t lost_sample_stacks, lost_wait_stacks, unmatched_stacks;
};

void etw_matcher_sampled(struct etw_matcher *matcher, struct etw_causes *causes, uint64_t ticks,
                         uint64_t address, const struct trace_sample *row);
// `wait` is NULL if no wait is known to have ended.
void etw_matcher_switched_in(struct etw_matcher *matcher, struct etw_causes *causes, uint64_t ticks,
                             const struct switched_wait *wait);
void etw_matcher_take_stack(struct etw_matcher *matcher, struct etw_causes *causes,
                            const struct etw_event *stack);

// Writes the thread's rows with what they have, and frees its memory. Unless the thread
// `has_ended`, which it does inside the kernel, the missing halves count as lost.
void etw_matcher_give_up(struct etw_matcher *matcher, struct etw_causes *causes, bool has_ended);
