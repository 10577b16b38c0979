// Who ended a wait, and who started a thread. docs/why.md has the rules.
#pragma once

#include "analysis/path/slices.h"

struct edge {
    int64_t time_ns;
    uint32_t thread;  // 0 if there is no edge
    bool is_inferred; // the kernel did not say so
    bool is_release;  // of a lock
    bool is_exit;     // of the thread's process
};

// For a blocked wait of that slice, whose end lies in it.
struct edge edge_of_wait(struct slices *slices, const struct slice *slice,
                         const struct slice_wait *wait);
// For a thread whose start lies in the slice. After an exec it is the thread's former self.
struct edge edge_of_start(const struct slices *slices, const struct slice *slice, uint32_t id);
// Whether that is known, or the wait's stack or the edge show it.
bool wait_is_for_lock(struct trace *trace, const struct slice_wait *wait, const struct edge *edge);
// Whether it waited only for its turn, and not for anything that the other thread made.
bool wait_is_for_turn(struct trace *trace, const struct slice_wait *wait, const struct edge *edge);
// A lock's name or address, a path or a peer's address; or NULL. Equal ones are the same pointer.
const char *target_of_wait(struct slices *slices, const struct slice_wait *wait);
