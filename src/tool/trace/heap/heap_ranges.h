// The live blocks of a pool in which any range of addresses can be released, as by munmap.
#pragma once

#include "trace/heap/heap_encoder.h"

struct heap_range {
    uint64_t start, end;
    uint64_t number; // of its allocation
    uint32_t thread, stack;
};

// Zero-initialised it is empty. The ranges descend, since that is how Linux hands them out.
struct heap_ranges {
    struct heap_range *items;
    size_t count, capacity;
};

// Encodes the frees of all blocks that the event overlaps, what is left of them, and then the
// event's own block if it is an allocation.
void heap_ranges_apply(struct heap_ranges *ranges, struct heap_encoder *encoder,
                       struct address_model *model, const struct heap_event *event);
// The one that starts there, or NULL.
const struct heap_range *heap_ranges_find(const struct heap_ranges *ranges, uint64_t start);
