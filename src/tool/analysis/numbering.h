// Dense numbers, from 0 and in order of first sight, for the keys that rows are grouped by.
#pragma once

#include "base/map.h"

#include <string.h>

static inline uint32_t number_key(struct map *numbers, uint64_t key) {
    uint64_t known = map_get(numbers, key);
    if (known)
        return (uint32_t)(known - 1);
    map_put(numbers, key, numbers->count + 1);
    return (uint32_t)(numbers->count - 1);
}

// For a string of a definition: the reader gives equal ones the same address.
static inline uint32_t number_name(struct map *numbers, const char *name) {
    return number_key(numbers, (uintptr_t)name);
}

// Breaks ties, so that a report's order does not depend on addresses. NULL comes first.
static inline int compare_names(const char *a, const char *b) {
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}
