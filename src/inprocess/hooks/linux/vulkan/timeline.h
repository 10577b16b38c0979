// Turns the steps that a queue has run, and their timestamps, into zones on the CPU's clock.
#pragma once

#include "hooks/linux/vulkan/commands.h"

#pragma GCC visibility push(hidden)

enum { TIMELINE_STEPS = 1 << 17, MOST_OPEN_ZONES = 64 };

#define NOT_YET_COPIED UINT64_MAX

struct queued_step {
    struct step step;
    uint32_t submission; // the serial number of its call
    uint64_t submitted_ns;
};

struct open_zone {
    uint32_t site, submission;
    uint8_t kind, depth;
    bool lacks_start, awaits_end, is_lost;
    uint64_t start_ns;
};

// A reading of the GPU's clock, and when that was.
struct clock_reading {
    uint64_t ticks, ns;
};

// Zero-initialised but for the first six it is empty.
struct timeline {
    const struct device *device;
    uint32_t context, site; // as the recorder knows the queue
    unsigned bits;
    struct queued_step *steps; // a ring
    volatile uint64_t *stamps; // beside it. The GPU copies them there.
    uint64_t added, taken;     // steps
    struct clock_reading calibration, last;
    struct open_zone open[MOST_OPEN_ZONES];
    uint32_t open_count, too_deep;
};

static inline bool timeline_has_room(const struct timeline *timeline, uint64_t count) {
    return timeline->added - timeline->taken + count <= TIMELINE_STEPS;
}

// Returns its place in the rings.
uint32_t timeline_add(struct timeline *timeline, struct queued_step step);
// Records the zones whose times have come. It never waits.
void timeline_collect(struct timeline *timeline);
// The recorder's clock.
uint64_t timeline_now_ns(void);

#pragma GCC visibility pop
