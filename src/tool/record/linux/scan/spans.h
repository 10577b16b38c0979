// Sets of addresses.
#pragma once

#include "base/array.h"
#include "os/os.h"

struct spans {
    struct os_range *items;
    size_t count, capacity;
};

static inline void spans_add(struct spans *spans, uint64_t start, uint64_t end) {
    if (start < end)
        ARRAY_PUSH(spans, (struct os_range){start, end});
}

// Sorts them, and joins those that overlap.
void spans_tidy(struct spans *spans);
// Both must be tidy, and `spans` stays so.
void spans_remove(struct spans *spans, const struct spans *holes);
