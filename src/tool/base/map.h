// A hash map from 64-bit keys to 64-bit values. Zero-initialised it is empty. The value 0 means
// absent, so store ids and indexes from 1. Adding or removing a key moves entries, so do neither
// within MAP_EACH. What values point to stays the caller's.
#pragma once

#include "os/invariant.h"

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `entry` is a name that the macro declares
#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = (map)->entries;                                                 \
         entry && entry < (map)->entries + (map)->capacity; entry++)                               \
        if (entry->value)
// NOLINTEND(bugprone-macro-parentheses)

static inline size_t map_home(const struct map *map, uint64_t key) {
    return (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);
}

// The entry of `key`, or the empty one where it belongs. The map must have a capacity.
static inline struct map_entry *map_probe(const struct map *map, uint64_t key) {
    INVARIANT(map->count < map->capacity); // or the search would not end
    size_t index = map_home(map, key);
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static inline uint64_t map_get(const struct map *map, uint64_t key) {
    return map->capacity ? map_probe(map, key)->value : 0;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key) {
    return (void *)(uintptr_t)map_get(map, key);
}

static inline uint64_t map_pair_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

// The value 0 removes the key.
void map_put(struct map *map, uint64_t key, uint64_t value);
// Returns the value that the key had, or 0.
uint64_t map_remove(struct map *map, uint64_t key);
// Empties the map and keeps its memory.
void map_clear(struct map *map);
void map_free(struct map *map);
