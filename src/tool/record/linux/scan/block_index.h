// Finds the block that an address points into.
#pragma once

#include "base/map.h"
#include "trace/heap_writer.h"

struct block_index {
    struct heap_block *blocks;
    size_t count;
    uint64_t start, bytes;            // around them all
    struct map pages;                 // the first and the count of the small blocks that touch it
    ARRAY(struct heap_block *) large; // ascending
};

// A block without bytes still has its address.
static inline uint64_t block_end(const struct heap_block *block) {
    uint64_t end = block->address + (block->size ? block->size : 1);
    return end > block->address ? end : UINT64_MAX;
}

// With NULL it is empty.
struct block_index block_index_of(const struct pool_inventory *pool);
struct heap_block *block_index_search(const struct block_index *index, uint64_t address);
void block_index_free(struct block_index *index);

// For an address that will be looked for `soon`, and one that will be `later`.
void block_index_prefetch(const struct block_index *index, uint64_t soon, uint64_t later);

// NULL if there is none.
static inline struct heap_block *block_index_find(const struct block_index *index,
                                                  uint64_t address) {
    return address - index->start < index->bytes ? block_index_search(index, address) : NULL;
}
