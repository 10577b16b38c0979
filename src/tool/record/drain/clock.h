// Turns the ticks that programs stamp their events with into the trace's nanoseconds. It has no
// lock, so the drain calibrates a copy of its own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CLOCK_FRACTION_BITS = 48 };

struct clock_pair {
    uint64_t ticks;
    int64_t ns;
};

struct tick_clock {
    bool is_system;    // ticks are the system's nanoseconds
    int64_t origin_ns; // the system's time at the start of the recording
    struct clock_pair base;
    int64_t scale;           // nanoseconds per tick, in fixed point
    struct clock_pair first; // the far end of the line that gives the scale
};

// Starts the recording's time. WEFT_CLOCK=system in the environment rules out the processor's
// clock.
void clock_start(struct tick_clock *clock);
// Keeps the conversion true. It takes a moment if it is the first call and follows the start at
// once.
void clock_calibrate(struct tick_clock *clock);

uint64_t clock_ticks(const struct tick_clock *clock);
int64_t clock_now_ns(const struct tick_clock *clock);
uint32_t clock_ticks_per_ms(const struct tick_clock *clock);

static inline int64_t clock_span_ns(const struct tick_clock *clock, int64_t ticks) {
    return (int64_t)((__int128)ticks * clock->scale >> CLOCK_FRACTION_BITS);
}

static inline int64_t clock_ns_at(const struct tick_clock *clock, uint64_t ticks) {
    return clock->base.ns + clock_span_ns(clock, (int64_t)(ticks - clock->base.ticks));
}
