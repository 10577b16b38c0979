// The work of GL or Vulkan in each frame. A swap belongs to the frame that it ends. With several
// windows, the frames are those of the one that has the most, and the work is that of all of its
// API.
#pragma once

#include "analysis/calls/frame_bounds.h"

struct gl_frame {
    uint32_t process, thread;
    uint32_t api; // enum trace_gpu_api
    uint64_t
        number; // as in `frames`; 0 for the time from the start of the process to its first swap
    int64_t start_ns, dur_ns;
    uint64_t calls, draws, uploaded_bytes;
    int64_t call_ns; // inside its calls
    int64_t gpu_ns;  // 0 if it was not timed
    struct frame_bound bound;
};

struct gl_frames {
    struct gl_frame *items; // by process, then by number
    size_t count, capacity;
};

// Of the whole trace. Release with ARRAY_FREE().
struct gl_frames gl_frames_compute(struct trace *trace);
