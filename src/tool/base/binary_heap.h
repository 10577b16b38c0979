// A binary heap in an array, the least item first. A sorted array is one.
#pragma once

#include <stddef.h>

// Restores the order after the first item was changed. Inlined, so that `compare` is too.
__attribute__((always_inline)) static inline void
binary_heap_sift_down(void *items, size_t count, size_t size,
                      int (*compare)(const void *, const void *)) {
    char *bytes = items;
    for (size_t parent = 0, child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && compare(bytes + (child + 1) * size, bytes + child * size) < 0;
        char *restrict upper = bytes + parent * size, *restrict lower = bytes + child * size;
        if (compare(upper, lower) <= 0)
            return;
        for (size_t i = 0; i < size; i++) {
            char byte = upper[i];
            upper[i] = lower[i];
            lower[i] = byte;
        }
    }
}
