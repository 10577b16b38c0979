// Finds dense ids, from 1, by keys that the caller keeps. It takes a quarter of a map's memory.
// Zero-initialised it is empty.
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct id_table {
    uint32_t *slots;
    size_t count, capacity;
};

typedef uint64_t id_hasher(const void *context, uint32_t id);
typedef bool id_matcher(const void *context, uint32_t id);

// Returns the id that matches, or else adds this one, for which there must be room.
// Ids are below the capacity, so a slot's higher bits have some of the hash. That spares a look at
// most keys that do not match.
static inline uint32_t id_table_insert(struct id_table *table, uint64_t hash, uint32_t id,
                                       id_matcher *matches, const void *context) {
    uint32_t mixed = (uint32_t)((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    uint32_t mask = (uint32_t)(table->capacity - 1), tag = mixed & ~mask;
    uint32_t index = mixed & mask;
    for (uint32_t slot; (slot = table->slots[index]); index = (index + 1) & mask)
        if ((slot & ~mask) == tag && matches && matches(context, slot & mask))
            return slot & mask;
    table->slots[index] = tag | id;
    return id;
}

// For ids up to so many more. It asks for the hashes of all from 1 to `count`.
static inline void id_table_reserve(struct id_table *table, size_t more, id_hasher *hash_of,
                                    const void *context) {
    size_t capacity = table->capacity;
    while (!capacity || (table->count + more) * 4 > capacity * 3)
        capacity = capacity ? capacity * 2 : 16;
    if (capacity == table->capacity)
        return;
    free(table->slots);
    table->slots = memory_zeroed(table->capacity = capacity, sizeof *table->slots);
    for (uint32_t id = 1; id <= table->count; id++)
        id_table_insert(table, hash_of(context, id), id, NULL, NULL);
}

// The id that matches, or else the next one, whose key the caller then has to keep.
static inline uint32_t id_table_add(struct id_table *table, uint64_t hash, id_hasher *hash_of,
                                    id_matcher *matches, const void *context) {
    id_table_reserve(table, 1, hash_of, context);
    uint32_t id = id_table_insert(table, hash, (uint32_t)table->count + 1, matches, context);
    table->count += id > table->count;
    return id;
}

static inline void id_table_free(struct id_table *table) {
    free(table->slots);
    *table = (struct id_table){0};
}
