// What every unit test includes: cmocka, and seeded random numbers.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

// splitmix64
static inline uint64_t random_next(uint64_t *state) {
    uint64_t mixed = (*state += UINT64_C(0x9e3779b97f4a7c15));
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit) {
    return random_next(state) % limit;
}

// How many seeds a property test tries: `quick`, or WEFT_TEST_SEEDS for a longer run.
static inline uint64_t seed_count(uint64_t quick) {
    const char *wanted = getenv("WEFT_TEST_SEEDS");
    return wanted ? strtoull(wanted, NULL, 10) : quick;
}
