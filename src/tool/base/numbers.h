#pragma once

#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

static inline int64_t min_i64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// -1, 0 or 1, for qsort.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// For sorting arrays of int64_t.
static inline int compare_i64(const void *first, const void *second) {
    return COMPARE(*(const int64_t *)first, *(const int64_t *)second);
}

static inline int compare_u64(const void *first, const void *second) {
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

static inline int compare_i64_descending(const void *first, const void *second) {
    return COMPARE(*(const int64_t *)second, *(const int64_t *)first);
}
