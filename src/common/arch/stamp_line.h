// What stamps.h of each processor works with. Its function is a shortcut, and may decline.
#pragma once

#include <stdint.h>

enum { STAMP_LINE_FRACTION_BITS = 48 };

// A word whose top bits are `ticks` more than those of `origin` has the time
// origin_ns + ((fraction + ticks * scale) >> STAMP_LINE_FRACTION_BITS).
struct stamp_line {
    unsigned low_bits; // that are no part of the stamp, and 0 in `origin`
    uint64_t origin;
    int64_t origin_ns;
    uint64_t fraction, scale;
    int32_t most_ticks;
};
