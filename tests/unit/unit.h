// What every unit test includes: cmocka, and seeded random numbers.
#pragma once

#include "random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

// How many seeds a property test tries: `quick`, or WEFT_TEST_SEEDS for a longer run.
static inline uint64_t seed_count(uint64_t quick) {
    const char *wanted = getenv("WEFT_TEST_SEEDS");
    return wanted ? strtoull(wanted, NULL, 10) : quick;
}
