#include "record/drain/stamped.h"

#include "base/numbers.h"
#include "stamps.h"

enum { PREFETCH_WORDS = 128 }; // they come from another processor's cache

_Static_assert((int)STAMP_LINE_FRACTION_BITS == CLOCK_FRACTION_BITS, "one scale serves both");

static struct stamp_line line_from(const struct tick_clock *clock,
                                   const struct stamp_bounds *bounds) {
    uint64_t product = (bounds->ticks - clock->base.ticks) * (uint64_t)clock->scale;
    return (struct stamp_line){
        .low_bits = WIRE_TICKS_SHIFT,
        .origin = wire_stamp(0, bounds->ticks),
        .origin_ns = clock_ns_at(clock, bounds->ticks),
        .fraction = product % (UINT64_C(1) << CLOCK_FRACTION_BITS),
        .scale = (uint64_t)clock->scale,
        .most_ticks = (int32_t)min_u64(bounds->latest_ticks - bounds->ticks, INT32_MAX)};
}

size_t stamped_read(struct stamped *restrict stamped, const struct tick_clock *clock,
                    const struct stamp_bounds *bounds, const uint64_t *words, size_t count) {
    count = min_u64(count, STAMPED_WORDS);
    struct stamp_line line = line_from(clock, bounds);
    size_t taken = arch_read_stamps(&line, words, count, stamped->words, stamped->times_ns);
    uint64_t ticks = bounds->ticks;
    if (taken)
        ticks += ticks_since(ticks, stamped->words[taken - 1]);
    for (; taken < count; taken++) {
        uint64_t word = __atomic_load_n(&words[taken], __ATOMIC_RELAXED);
        __builtin_prefetch(&words[taken] + PREFETCH_WORDS);
        if ((ticks += ticks_since(ticks, word)) > bounds->latest_ticks)
            break;
        stamped->words[taken] = word;
        stamped->times_ns[taken] = clock_ns_at(clock, ticks);
    }
    // One acquire for all those loads: the sites that the words name are visible from here on.
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    for (size_t i = 0; i < taken && stamped->times_ns[i] < bounds->time_ns; i++)
        stamped->times_ns[i] = bounds->time_ns;
    return taken;
}
