// What holds a frame of a graphics program up: the CPU, the GPU or the display.
#pragma once

#include "analysis/frames/frames.h"
#include "base/map.h"

// Without the GPU's times, a wait may be for either.
enum bound {
    BOUND_UNKNOWN,
    BOUND_BY_CPU,
    BOUND_BY_GPU,
    BOUND_BY_DISPLAY,
    BOUND_BY_GPU_OR_DISPLAY,
    BOUND_BY_OTHER_WAITS,
    BOUNDS
};

// As programs get it; NULL for the first.
const char *bound_name(enum bound bound);

struct frame_bound {
    enum bound bound;
    bool is_timed;
    int64_t busy_ns; // of any of the process's queues
    // Of the frame's thread in calls that wait. Where it is timed, by whether the GPU was busy
    // meanwhile.
    int64_t gpu_wait_ns, display_wait_ns;
    int64_t blocked_ns, preempted_ns; // outside those calls
    int64_t latency_ns; // the longest from a submit of this frame to the end of its work; or 0
};

struct owned_stretch {
    uint32_t owner;
    int64_t start_ns, end_ns;
    int64_t detail;
};

// Each list is by owner, then by start.
struct frame_bounds {
    struct owned_stretches {
        struct owned_stretch *items;
        size_t count, capacity;
    } waits,                    // by thread; the detail is an enum graphics_wait
        busy,                   // by process, without overlaps
        submitted;              // by process, from each submit to the end of its work
    struct wait_index *off_cpu; // NULL without context switches
    struct map processes;       // those that use graphics, and how
};

struct frame_bounds frame_bounds_load(struct trace *trace);
struct frame_bound frame_bounds_judge(const struct frame_bounds *bounds, const struct frame *frame);
// Whether the process's GPU is known to be the CPU.
bool frame_bounds_are_of_software(const struct frame_bounds *bounds, uint32_t process);
void frame_bounds_free(struct frame_bounds *bounds);

struct series_bound {
    uint64_t counts[BOUNDS];
    enum bound most;
    struct duration_stats busy, latency; // without a count if nothing was timed
};

struct series_bound frame_bounds_sum_up(const struct frame_bounds *bounds,
                                        const struct frame_stat *stat);
