// Lists the live blocks of a stream, and writes what a scan has found of them.
#include "base/numbers.h"
#include "trace/heap/heap_stream.h"

static void add_block(void *context, uint64_t address, uint64_t value) {
    void **pair = context;
    struct pool_inventory *inventory = pair[1];
    ARRAY_PUSH(
        &inventory->blocks,
        (struct heap_block){.address = address, .size = pool_block_size(pair[0], address, value)});
}

static void add_extent(void *inventory, uint64_t address, uint64_t size) {
    ARRAY_PUSH(&((struct pool_inventory *)inventory)->blocks,
               (struct heap_block){.address = address, .size = size});
}

struct heap_inventory heap_stream_inventory(const struct heap_stream *stream) {
    struct heap_inventory inventory = {.allocations = stream->encoder.allocations,
                                       .is_partial = stream->start != HEAP_STARTS_EMPTY};
    MAP_EACH (entry, &stream->pools) {
        struct pool *pool = (void *)(uintptr_t)entry->value;
        struct pool_inventory own = {.id = pool->id, .kind = pool->kind};
        address_table_each(&pool->blocks, add_block, (void *[]){pool, &own});
        for (size_t i = pool->ranges.count; i--;)
            add_extent(&own, pool->ranges.items[i].start,
                       pool->ranges.items[i].end - pool->ranges.items[i].start);
        address_table_each(&pool->freed, add_extent, &inventory.freed);
        if (own.blocks.count)
            ARRAY_PUSH(&inventory.pools, own);
    }
    return inventory;
}

const struct pool_inventory *heap_inventory_pool(const struct heap_inventory *inventory,
                                                 enum trace_pool_kind kind) {
    ARRAY_EACH (pool, &inventory->pools)
        if (pool->kind == kind)
            return pool;
    return NULL;
}

void heap_inventory_free(struct heap_inventory *inventory) {
    ARRAY_EACH (pool, &inventory->pools)
        ARRAY_FREE(&pool->blocks);
    ARRAY_FREE(&inventory->pools);
    ARRAY_FREE(&inventory->freed.blocks);
    ARRAY_FREE(&inventory->moving);
}

void heap_stream_set_reach(struct heap_stream *stream, uint32_t pool_id, uint64_t address,
                           enum trace_reach reach) {
    const struct pool *pool = map_get_pointer(&stream->pools, pool_id);
    if (!pool || reach == REACH_REACHABLE)
        return;
    const uint64_t *value = address_table_find(&pool->blocks, address);
    const struct heap_range *range = heap_ranges_find(&pool->ranges, address);
    uint64_t number = range ? range->number : value && *value ? *value >> SIZE_BITS : UINT64_MAX;
    if (number < stream->scanned_allocations)
        heap_encode_reach(&stream->encoder, number, reach);
}

void heap_stream_add_scan(struct heap_stream *stream, const struct heap_inventory *inventory) {
    stream->scanned_allocations = inventory ? inventory->allocations : stream->encoder.allocations;
    heap_encode_scan(&stream->encoder, stream->scanned_allocations);
    for (size_t i = 0; inventory && i < inventory->pools.count; i++) {
        const struct pool_inventory *pool = &inventory->pools.items[i];
        ARRAY_EACH (block, &pool->blocks)
            heap_stream_set_reach(stream, pool->id, block->address, block->reach);
    }
}

static void add_to_footprint(struct heap_footprint *footprint, const struct pool *pool) {
    ARRAY_EACH (range, &pool->ranges)
        ARRAY_PUSH(&footprint->ranges, (struct footprint_range){range->start, range->end, 0});
    if (pool->kind != TRACE_POOL_MALLOC)
        return;
    footprint->small_bytes += pool->small_bytes;
    MAP_EACH (entry, &pool->large_sizes)
        ARRAY_PUSH(&footprint->ranges,
                   (struct footprint_range){entry->key, entry->key + entry->value,
                                            heap_block_weight(pool->sample_bytes, entry->value)});
    MAP_EACH (entry, &pool->addresses)
        ARRAY_PUSH(&footprint->addresses, entry->value);
}

struct heap_footprint heap_stream_footprint(const struct heap_stream *stream) {
    struct heap_footprint footprint = {.start = stream->start};
    MAP_EACH (entry, &stream->pools)
        add_to_footprint(&footprint, (void *)(uintptr_t)entry->value);
    return footprint;
}

void heap_footprint_free(struct heap_footprint *footprint) {
    ARRAY_FREE(&footprint->ranges);
    ARRAY_FREE(&footprint->addresses);
}
