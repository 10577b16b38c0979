// A map from addresses to values other than 0, for the heap's millions of lookups a second.
// Zero-initialised it is empty.
//
// Neighbouring addresses share a leaf, so the table is as kind to the cache as the program's own
// heap. An empty leaf stays for a while, since its addresses will mostly come back.
#pragma once

#include "base/array.h"
#include "base/map.h"

enum { LEAF_SLOTS = 32, LEAF_STEP = 16, LEAVES_IN_CACHE = 128 };

struct address_leaf {
    uint64_t values[LEAF_SLOTS];
};

struct address_table {
    struct map leaves;
    ARRAY(struct address_leaf *) spare, slabs;
    size_t sweep_at; // that many leaves
};

// Addresses that are not multiples of LEAF_STEP get leaves of their own.
static inline uint64_t address_leaf_key(uint64_t address) {
    return address & ~(uint64_t)((LEAF_SLOTS - 1) * LEAF_STEP);
}

// The place of the address's value, which is 0 if it has none; or NULL, which means the same.
static inline uint64_t *address_table_find(const struct address_table *table, uint64_t address) {
    struct address_leaf *leaf = map_get_pointer(&table->leaves, address_leaf_key(address));
    return leaf ? &leaf->values[address / LEAF_STEP % LEAF_SLOTS] : NULL;
}

// Starts to load the place of `soon`, and what it takes to find the place of `later`.
static inline void address_table_prefetch(const struct address_table *table, uint64_t soon,
                                          uint64_t later) {
    if (table->leaves.count < LEAVES_IN_CACHE)
        return;
    __builtin_prefetch(&table->leaves.entries[map_home(&table->leaves, address_leaf_key(later))]);
    __builtin_prefetch(address_table_find(table, soon), 1);
}

// Makes a place for an address that has none. Other places that hold 0 may go away.
uint64_t *address_table_add(struct address_table *table, uint64_t address);
// Visits the addresses that have a value, in ascending order.
void address_table_each(const struct address_table *table,
                        void (*visit)(void *context, uint64_t address, uint64_t value),
                        void *context);
void address_table_free(struct address_table *table);
