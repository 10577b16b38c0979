#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = memory_zeroed(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *map_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void map_put(struct map *map, uint64_t key, uint64_t value) {
    if (!value) { // stored, it would hide the later entries of its cluster
        map_remove(map, key);
        return;
    }
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_entry *entry = map_probe(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

// Moves later entries of the cluster back into the gap, so that lookups need no tombstones.
static void close_gap(struct map *map, size_t gap) {
    size_t mask = map->capacity - 1;
    for (size_t i = (gap + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
        size_t home = map_home(map, map->entries[i].key);
        if (((i - home) & mask) >= ((i - gap) & mask)) {
            map->entries[gap] = map->entries[i];
            gap = i;
        }
    }
    map->entries[gap].value = 0;
}

uint64_t map_remove(struct map *map, uint64_t key) {
    if (!map->count)
        return 0;
    struct map_entry *entry = map_probe(map, key);
    uint64_t value = entry->value;
    if (value) {
        close_gap(map, (size_t)(entry - map->entries));
        map->count--;
    }
    return value;
}

void map_clear(struct map *map) {
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void map_free(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}
