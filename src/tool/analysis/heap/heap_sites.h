// Groups amounts of memory by the innermost frames of their stacks.
#pragma once

#include "analysis/heap/heap_amount.h"
#include "analysis/own_code.h"
#include "base/interner.h"

struct heap_site {
    uint32_t stack; // the one with the most bytes, of those that start alike
    uint32_t pool;
    struct amount amount;
    int64_t stack_bytes;
};

// Zero-initialised but for the first three it is empty.
struct heap_sites {
    const struct trace *trace;
    size_t depth; // how many frames of stack_walk_near_own_code() tell two sites apart
    bool ignores_lines;
    ARRAY(struct heap_site) all;
    struct amount total;
    struct interner keys;
    ARRAY(uintptr_t) key;
};

// Each stack is to be added once per pool.
void heap_sites_add(struct heap_sites *sites, uint32_t pool, uint32_t stack, struct amount amount);
// The largest first, whatever its sign. Nothing may be added afterwards.
void heap_sites_sort(struct heap_sites *sites, bool by_blocks);
void heap_sites_free(struct heap_sites *sites);
