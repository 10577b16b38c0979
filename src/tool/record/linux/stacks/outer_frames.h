// Finds the callers that the kernel's copy of a stack lacks. The copy ends at 63.5 KiB, and at the
// first page that was never touched, as in a large buffer.
//
// They are read from the running process, some milliseconds late. The outer part of a stack changes
// slowly, and the join is checked. Reading an untouched page also lets later copies pass it.
#pragma once

#include "record/linux/stacks/frame_walk.h"

// Zero-initialised but for `stacks` it is empty.
struct outer_frames {
    struct stacks *stacks;
    struct map chains_by_tid;
    uint64_t next_read_time;
};

// `walk` has run out, in a copy that was taken at `time`. Returns the stack of the callers of its
// frame, or 0.
uint32_t outer_frames_find(struct outer_frames *outer, const struct frame_walk *walk, uint32_t tid,
                           uint64_t time);
void outer_frames_forget(struct outer_frames *outer, uint32_t tid);
void outer_frames_free(struct outer_frames *outer);
