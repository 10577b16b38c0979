// What was allocated, and what was live, from one replay of the heap.
//
// Pools may lie within each other, so nothing is summed across them. A filter's threads select the
// blocks that they allocated. Blocks from before its range count as live in it.
#pragma once

#include "analysis/heap/heap_places.h"
#include "analysis/trees/call_tree.h"

enum {
    SHORT_LIFE_NS = 10000,
    SIZE_BUCKETS = 65, // bucket N has the sizes up to 2 to the N
    TIMELINE_CELLS = 60,
};

enum heap_measure {
    HEAP_AT_PEAK,     // live when the pool's bytes were the most
    HEAP_TOTAL,       // allocated in the range
    HEAP_SHORT_LIVED, // freed in the range, within SHORT_LIFE_NS
    HEAP_GROWTH,      // allocated less freed in the range
    HEAP_MEASURES
};

// Of a pool, or of one stack in it.
struct heap_account {
    uint32_t id;
    struct amount measures[HEAP_MEASURES];
    struct amount live;
    int64_t peak_ns; // of a pool
    uint64_t peaks;  // of a pool, how many it has had; of a stack, which one its measure is of
    // Of a pool: what was allocated in the range, and found lost at an exit in it.
    struct amount lost;
    bool is_scanned;
};

struct heap_profile {
    ARRAY(struct heap_account) pools; // by id; `id` is 0 in those without any block

    // Of one pool.
    uint32_t pool;
    ARRAY(struct heap_account) stacks;
    struct amount sizes[SIZE_BUCKETS];
    int64_t from_ns, to_ns, timeline[TIMELINE_CELLS]; // the most bytes live in each cell
    struct heap_places places;
};

// The pool of malloc if it has any block, or else the first that has; 0 if none has.
uint32_t heap_usual_pool(struct trace *trace);
// 0 if there is none.
uint32_t heap_pool_named(const struct trace *trace, const char *name);
// With `pool` 0 only `pools` is filled.
struct heap_profile heap_profile_compute(struct trace *trace, const struct trace_filter *filter,
                                         uint32_t pool);
// One measure of the pool's stacks, weighed in bytes or in blocks. Finished.
struct call_tree heap_profile_tree(const struct trace *trace, const struct heap_profile *profile,
                                   enum heap_measure measure, bool by_blocks);
void heap_profile_free(struct heap_profile *profile);
