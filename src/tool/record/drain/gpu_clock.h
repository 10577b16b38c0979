// Relates the clock of a GPU context to the trace's.
#pragma once

#include "base/numbers.h"

#include <stdbool.h>

// Zero-initialised it knows nothing.
struct gpu_clock {
    bool is_set;
    unsigned bits;      // after which the GPU's times wrap, from 1 to 63
    int64_t read_ns;    // in the trace, at the last reading
    int64_t leapt_ns;   // likewise, when it was last found to have leapt ahead
    uint64_t offset_ns; // added to a time of the GPU
};

// A reading is stamped after it was taken, however much later. So the lowest offset is the best,
// as far as the clocks cannot have drifted apart since. A GPU's clock may also stop, or be reset.
static inline void gpu_clock_take_reading(struct gpu_clock *clock, int64_t time_ns, uint64_t gpu_ns,
                                          unsigned bits) {
    enum { DRIFT_DIVISOR = 5000, RESET_NS = 100 * 1000 * 1000 };
    uint64_t offset_ns = (uint64_t)time_ns - gpu_ns;
    int64_t rise_ns = (int64_t)((offset_ns - clock->offset_ns) << (64 - bits)) >> (64 - bits);
    int64_t drift_ns = (time_ns - clock->read_ns) / DRIFT_DIVISOR;
    bool has_leapt = clock->is_set && rise_ns < -RESET_NS - drift_ns;
    if (clock->is_set && rise_ns < RESET_NS)
        offset_ns = clock->offset_ns + (uint64_t)min_i64(rise_ns, drift_ns);
    *clock =
        (struct gpu_clock){true, bits, time_ns, has_leapt ? time_ns : clock->leapt_ns, offset_ns};
}

// The last time at which the GPU's clock read `gpu_ns`, before `now_ns` or a little after.
static inline int64_t gpu_clock_time(const struct gpu_clock *clock, uint64_t gpu_ns,
                                     int64_t now_ns) {
    uint64_t period_ns = UINT64_C(1) << clock->bits;
    uint64_t latest_ns = (uint64_t)now_ns + min_u64(period_ns / 8, 1000 * 1000 * 1000);
    return (int64_t)(latest_ns - (latest_ns - gpu_ns - clock->offset_ns) % period_ns);
}
