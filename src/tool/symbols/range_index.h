// Finds the range that holds an address, among ranges that may nest and repeat.
// Zero-initialised it is empty. Add all ranges, sort, and then look up.
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    uint64_t value;
    uint32_t rank;   // of ranges that start together, the highest wins
    bool open_ended; // ends where the next one starts, if that is before `end`
    uint64_t reach;  // set by sorting: the highest `end` up to here
};

struct range_index {
    struct range *items; // the ARRAY_ macros work on it
    size_t count, capacity;
};

void range_index_sort(struct range_index *index);
// The range that starts last of those that hold the address, or NULL.
const struct range *range_index_find(const struct range_index *index, uint64_t address);
