#include "record/drain/clock.h"

#include "arch.h"
#include "base/numbers.h"
#include "os/host.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_LINE_NS = 500000,
    // Where the kernel uses the same counter the two clocks differ by a constant factor, so after
    // the first moments a correction is rare and no larger than this.
    TOLERATED_ERROR_NS = 100,
    JUMP_NS = 1000000, // more than drift can explain: the machine was suspended or moved
    PAIR_TRIES = 5,
};

uint64_t clock_ticks(const struct tick_clock *clock) {
    return clock->is_system ? os_clock_ns() : arch_ticks();
}

int64_t clock_now_ns(const struct tick_clock *clock) {
    return (int64_t)os_clock_ns() - clock->origin_ns;
}

// Of a few tries, the one least disturbed.
static struct clock_pair read_pair(const struct tick_clock *clock) {
    struct clock_pair best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < PAIR_TRIES; i++) {
        uint64_t before = arch_ticks();
        int64_t ns = clock_now_ns(clock);
        uint64_t width = arch_ticks() - before;
        if (width <= narrowest)
            best = (struct clock_pair){before + width / 2, ns};
        narrowest = min_u64(narrowest, width);
    }
    return best;
}

void clock_start(struct tick_clock *clock) {
    const char *choice = getenv("WEFT_CLOCK");
    *clock = (struct tick_clock){
        .is_system = (choice && strcmp(choice, "system") == 0) || !host_trusts_ticks(),
        .origin_ns = (int64_t)os_clock_ns(),
    };
    if (clock->is_system) {
        clock->base.ticks = (uint64_t)clock->origin_ns;
        clock->scale = INT64_C(1) << CLOCK_FRACTION_BITS;
    } else {
        clock->first = read_pair(clock);
    }
}

void clock_calibrate(struct tick_clock *clock) {
    if (clock->is_system)
        return;
    struct clock_pair now = read_pair(clock);
    while (!clock->scale && now.ns - clock->first.ns < SHORTEST_LINE_NS)
        now = read_pair(clock);
    int64_t error = llabs(clock_ns_at(clock, now.ticks) - now.ns);
    if (clock->scale && error < TOLERATED_ERROR_NS + host_clock_step_ns())
        return;
    int64_t length_ns = now.ns - clock->first.ns;
    if (clock->scale && error > JUMP_NS + (now.ns - clock->base.ns) / 1000)
        clock->first = now;
    else if (length_ns >= SHORTEST_LINE_NS && now.ticks > clock->first.ticks)
        clock->scale = (int64_t)(((__int128)length_ns << CLOCK_FRACTION_BITS) /
                                 (now.ticks - clock->first.ticks));
    clock->base = now;
}

uint32_t clock_ticks_per_ms(const struct tick_clock *clock) {
    return (uint32_t)(((__int128)NS_PER_MS << CLOCK_FRACTION_BITS) / clock->scale);
}
