#include "trace/heap/address_table.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdbool.h>

enum { FEWEST_WORTH_SWEEPING = 16 << 10, LARGEST_SLAB_SHIFT = 10 };

static bool is_empty(const struct address_leaf *leaf) {
    for (size_t i = 0; i < LEAF_SLOTS; i++)
        if (leaf->values[i])
            return false;
    return true;
}

// Waiting until the leaves have doubled keeps the cost per leaf constant.
static void sweep(struct address_table *table) {
    ARRAY(uint64_t) keys = {0};
    for (size_t i = 0; i < table->leaves.capacity; i++) {
        const struct map_entry *entry = &table->leaves.entries[i];
        if (entry->value && is_empty((const struct address_leaf *)(uintptr_t)entry->value))
            ARRAY_PUSH(&keys, entry->key);
    }
    ARRAY_EACH (key, &keys)
        ARRAY_PUSH(&table->spare,
                   (struct address_leaf *)(uintptr_t)map_remove(&table->leaves, *key));
    ARRAY_FREE(&keys);
    table->sweep_at = max_u64(table->sweep_at, 2 * table->leaves.count);
}

static void add_slab(struct address_table *table) {
    size_t count = (size_t)1 << min_u64(table->slabs.count, LARGEST_SLAB_SHIFT);
    struct address_leaf *slab = memory_zeroed(count, sizeof *slab);
    ARRAY_PUSH(&table->slabs, slab);
    while (count--)
        ARRAY_PUSH(&table->spare, slab + count);
}

uint64_t *address_table_add(struct address_table *table, uint64_t address) {
    if (table->leaves.count >= max_u64(table->sweep_at, FEWEST_WORTH_SWEEPING))
        sweep(table);
    if (!table->spare.count)
        add_slab(table);
    struct address_leaf *leaf = table->spare.items[--table->spare.count];
    map_put(&table->leaves, address_leaf_key(address), (uintptr_t)leaf);
    return &leaf->values[address / LEAF_STEP % LEAF_SLOTS];
}

static int compare_keys(const void *first, const void *second) {
    const struct map_entry *a = first, *b = second;
    return COMPARE(a->key, b->key);
}

void address_table_each(const struct address_table *table,
                        void (*visit)(void *context, uint64_t address, uint64_t value),
                        void *context) {
    ARRAY(struct map_entry) leaves = {0};
    MAP_EACH (entry, &table->leaves)
        ARRAY_PUSH(&leaves, *entry);
    ARRAY_SORT(&leaves, compare_keys);
    // Leaves whose keys differ by less than a step interleave.
    for (size_t first = 0, end = 0; first < leaves.count; first = end) {
        while (end < leaves.count && leaves.items[end].key - leaves.items[first].key < LEAF_STEP)
            end++;
        for (uint64_t slot = 0; slot < LEAF_SLOTS; slot++)
            for (const struct map_entry *at = leaves.items + first; at < leaves.items + end; at++) {
                uint64_t value = ((const struct address_leaf *)(uintptr_t)at->value)->values[slot];
                if (value)
                    visit(context, at->key + slot * LEAF_STEP, value);
            }
    }
    ARRAY_FREE(&leaves);
}

void address_table_free(struct address_table *table) {
    ARRAY_EACH (slab, &table->slabs)
        free(*slab);
    ARRAY_FREE(&table->slabs);
    ARRAY_FREE(&table->spare);
    map_free(&table->leaves);
}
