// Relates the clock of a GPU context to the trace's.
#pragma once

#include "base/numbers.h"

#include <stdbool.h>

// Zero-initialised it knows nothing.
struct gpu_clock {
    bool is_set;
    int64_t read_ns;    // in the trace, at the last reading
    uint64_t offset_ns; // added to a time of the GPU; it wraps
};

// A reading is stamped after it was taken, however much later. So the lowest offset is the best,
// as far as the clocks cannot have drifted apart since. A GPU's clock may also be reset.
static inline void gpu_clock_take_reading(struct gpu_clock *clock, int64_t time_ns,
                                          uint64_t gpu_ns) {
    enum { DRIFT_DIVISOR = 5000, RESET_NS = 100 * 1000 * 1000 };
    uint64_t offset_ns = (uint64_t)time_ns - gpu_ns;
    int64_t rise_ns = (int64_t)(offset_ns - clock->offset_ns);
    if (clock->is_set && rise_ns < RESET_NS)
        offset_ns = clock->offset_ns +
                    (uint64_t)min_i64(rise_ns, (time_ns - clock->read_ns) / DRIFT_DIVISOR);
    *clock = (struct gpu_clock){true, time_ns, offset_ns};
}

static inline int64_t gpu_clock_time(const struct gpu_clock *clock, uint64_t gpu_ns) {
    return (int64_t)(gpu_ns + clock->offset_ns);
}
