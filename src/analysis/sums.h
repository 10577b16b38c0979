#pragma once

#include <stdint.h>

// Adds to a sum of times that stops at the limits, since a file may hold any numbers.
static inline void add_ns(int64_t *sum, int64_t ns) {
    if (__builtin_add_overflow(*sum, ns, sum))
        *sum = ns < 0 ? INT64_MIN : INT64_MAX;
}
