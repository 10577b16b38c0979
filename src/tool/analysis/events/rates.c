#include "analysis/events/rates.h"

#include <math.h>

enum { FEWEST_SAMPLES = 4 };

// Rough, but alike on today's processors. A miss of the last cache overlaps with others.
#define CACHE_MISS_CYCLES 100.0
#define BRANCH_MISS_CYCLES 15.0
#define NOTABLE_SHARE 0.25
#define BRISK_PER_CYCLE 1.5

static double ratio(const struct counted_events *events, const struct tally *tally,
                    const char *name, const char *per, double scale) {
    size_t above = counted_event_named(events, name), below = counted_event_named(events, per);
    bool is_told =
        above != NO_EVENT && tally->samples[below] >= FEWEST_SAMPLES && tally->counts[below] > 0;
    return is_told ? scale * (double)tally->counts[above] / (double)tally->counts[below] : NAN;
}

struct rates rates_of(const struct counted_events *events, const struct tally *tally) {
    return (struct rates){ratio(events, tally, "instructions", "cycles", 1),
                          ratio(events, tally, "cache-misses", "instructions", 1000),
                          ratio(events, tally, "branch-misses", "instructions", 1000)};
}

const char *limit_of_rates(struct rates rates) {
    double memory = rates.cache_misses / 1000 * rates.per_cycle * CACHE_MISS_CYCLES;
    double branches = rates.branch_misses / 1000 * rates.per_cycle * BRANCH_MISS_CYCLES;
    if (memory >= NOTABLE_SHARE && !(branches > memory) && rates.per_cycle < BRISK_PER_CYCLE)
        return "memory";
    if (branches >= NOTABLE_SHARE)
        return "branches";
    if (rates.per_cycle >= BRISK_PER_CYCLE)
        return "instructions";
    return isnan(memory) || isnan(branches) ? NULL : "latency";
}
