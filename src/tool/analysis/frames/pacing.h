// How evenly frames come.
#pragma once

#include "analysis/frames/frames.h"

struct pacing {
    int64_t low_ns;    // the mean of the slowest hundredth
    uint64_t stutters; // frames that took over twice the median of the 15 around them
    int64_t change_ns; // the mean difference from one frame to the next
};

// There must be frames.
struct pacing pacing_measure(const struct frame_stat *stat);
