// Takes the begins and ends that come next out of shared memory, and works out their times.
#pragma once

#include "record/drain/clock.h"
#include "wire/words.h"

#include <stddef.h>

// A word has only the low bits of the clock, so an idle stream's time must keep up with it.
#define STAMP_RANGE (UINT64_C(1) << (64 - WIRE_TICKS_SHIFT))

static inline uint64_t ticks_since(uint64_t ticks, uint64_t stamped_word) {
    return ((stamped_word >> WIRE_TICKS_SHIFT) - ticks) % STAMP_RANGE;
}

enum { STAMPED_WORDS = 256 };

struct stamped {
    uint64_t words[STAMPED_WORDS];
    int64_t times_ns[STAMPED_WORDS];
};

// What the next event must lie within.
struct stamp_bounds {
    uint64_t ticks, latest_ticks;
    int64_t time_ns; // an earlier time is raised to this
};

// Takes words for as long as their stamps are in order and within the bounds, whatever their tags.
// Returns how many.
size_t stamped_read(struct stamped *stamped, const struct tick_clock *clock,
                    const struct stamp_bounds *bounds, const uint64_t *words, size_t count);
