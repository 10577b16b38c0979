#pragma once

#include <stdint.h>

// Adds to a sum that stops at the limits, since a file may hold any numbers.
static inline void add_capped(int64_t *sum, int64_t part) {
    if (__builtin_add_overflow(*sum, part, sum))
        *sum = part < 0 ? INT64_MIN : INT64_MAX;
}
