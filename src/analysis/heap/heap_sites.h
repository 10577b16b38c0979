// Groups amounts of memory by the innermost frames of their stacks, and reads those frames.
#pragma once

#include "analysis/heap/heap_amount.h"
#include "analysis/stack_walk.h"
#include "base/interner.h"

// The walk of an allocation's stack, without the insides of the language's library: of `strdup`
// or `std::vector::push_back` just the function that the program called is kept.
struct stack_walk heap_stack_walk(const struct trace *trace, uint32_t stack);
// The innermost frame of the program's own code, or if there is none the innermost; NULL for 0.
const struct trace_symbol *heap_stack_caller(const struct trace *trace, uint32_t stack);
// Whether the C or C++ runtime allocated there for itself, to keep until the process ends.
bool heap_stack_is_lasting(const struct trace *trace, uint32_t stack);

struct heap_site {
    uint32_t stack; // the one with the most bytes, of those that start alike
    uint32_t pool;
    struct amount amount;
    int64_t stack_bytes;
};

// Zero-initialised but for `trace` and `depth` it is empty.
struct heap_sites {
    const struct trace *trace;
    size_t depth; // how many frames of heap_stack_walk() tell two sites apart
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
