// What a process did during one frame.
#pragma once

#include "analysis/frames/frames.h"

// Of several events, the one that cost the most.
struct instance {
    int64_t weight, start_ns, dur_ns;
    uint32_t thread; // 0 if there is none
    uint32_t depth;  // of a wait, 1 if it was preempted
    uint32_t waker;  // of a wait, or 0
};

static inline void instance_keep_costlier(struct instance *kept, struct instance other) {
    if (!kept->thread || other.weight > kept->weight)
        *kept = other;
}

// The zones of one name, as far as they lie within the frame.
struct frame_part {
    const char *name; // NULL for the time that the frame's thread spent outside any zone
    uint32_t thread;  // 0 if they were on several threads beside the frame's
    bool is_on_frame_thread;
    uint64_t count;
    int64_t self_ns;
    struct instance costliest;
};

struct frame_contents {
    ARRAY(struct frame_part) parts; // those of the frame's own thread first, then the largest
    int64_t stalled_ns;             // of the frame's thread
};

// The filter of the frame's time, and of those of `filter`'s threads that are in its process.
// Release its `threads` with free().
struct trace_filter frame_filter(const struct trace *trace, const struct frame *frame,
                                 const struct trace_filter *filter);
// `within` comes from frame_filter(). Release `parts` with ARRAY_FREE().
struct frame_contents frame_contents_compute(struct trace *trace, const struct frame *frame,
                                             const struct trace_filter *within);
