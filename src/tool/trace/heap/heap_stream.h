// What the writer keeps of one process's heap.
#pragma once

#include "trace/heap.h"
#include "trace/heap/address_table.h"
#include "trace/heap/heap_ranges.h"

// A block's value is its allocation's number, above its size plus 1 or else LARGE_SIZE.
enum { SIZE_BITS = 16, LARGE_SIZE = (1 << SIZE_BITS) - 1, STRETCH_BITS = 20 };

// One pool in one process.
struct pool {
    uint32_t id;
    enum trace_pool_kind kind;
    bool keeps_freed;
    uint64_t sample_bytes;
    uint64_t small_bytes; // of the live blocks that `large_sizes` lacks, weighted
    struct map addresses; // one of a block, by its stretch of STRETCH_BITS
    struct address_table blocks;
    struct map large_sizes;     // by address
    struct address_table freed; // if it `keeps_freed`: the largest size that an address has had
    struct heap_ranges ranges;
    struct address_model model;
};

struct heap_stream {
    struct heap_encoder encoder;
    enum heap_start start;
    struct map pools;
    struct pool *last_pool;
    uint64_t missed_frees, unknown_frees;
    uint64_t scanned_allocations;
};

static inline uint64_t pool_block_size(const struct pool *pool, uint64_t address, uint64_t value) {
    uint64_t code = value & LARGE_SIZE;
    return code < LARGE_SIZE ? code - 1 : map_get(&pool->large_sizes, address);
}
