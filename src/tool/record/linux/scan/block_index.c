#include "record/linux/scan/block_index.h"

#include "base/numbers.h"

enum { PAGE_BITS = 11, COUNT_BITS = PAGE_BITS + 2, LARGE_BYTES = 16 << 10 };

struct block_index block_index_of(const struct pool_inventory *pool) {
    if (!pool || !pool->blocks.count)
        return (struct block_index){0};
    struct block_index index = {.blocks = pool->blocks.items,
                                .count = pool->blocks.count,
                                .start = pool->blocks.items->address};
    uint64_t open_page = 0, open_value = 0;
    ARRAY_EACH (block, &pool->blocks) {
        uint64_t end = block_end(block), number = (uint64_t)(block - index.blocks);
        index.bytes = max_u64(index.bytes, end - index.start);
        if (block->size >= LARGE_BYTES) {
            ARRAY_PUSH(&index.large, block);
            continue;
        }
        for (uint64_t page = max_u64(block->address >> PAGE_BITS, open_page);
             page <= (end - 1) >> PAGE_BITS; page++) {
            if (open_value && page != open_page)
                map_put(&index.pages, open_page, open_value);
            uint64_t first = open_value && page == open_page ? open_value >> COUNT_BITS : number;
            open_page = page;
            open_value = first << COUNT_BITS | min_u64(number - first + 1, (1 << COUNT_BITS) - 1);
        }
    }
    if (open_value)
        map_put(&index.pages, open_page, open_value);
    return index;
}

static struct heap_block *if_it_holds(struct heap_block *block, uint64_t address) {
    return address >= block->address && address < block_end(block) ? block : NULL;
}

// The blocks of a page often have one size.
static struct heap_block *likely_block(const struct block_index *index, uint64_t value,
                                       uint64_t address) {
    uint64_t offset = address % (1 << PAGE_BITS), count = value % (1 << COUNT_BITS);
    return index->blocks + (value >> COUNT_BITS) + (offset * count >> PAGE_BITS);
}

static struct heap_block *search_small(const struct block_index *index, uint64_t address) {
    uint64_t value = map_get(&index->pages, address >> PAGE_BITS);
    if (!value)
        return NULL;
    struct heap_block *first = index->blocks + (value >> COUNT_BITS);
    struct heap_block *last = first + value % (1 << COUNT_BITS) - 1;
    struct heap_block *block = likely_block(index, value, address);
    while (block > first && block->address > address)
        block--;
    while (block < last && block[1].address <= address)
        block++;
    return if_it_holds(block, address);
}

struct heap_block *block_index_search(const struct block_index *index, uint64_t address) {
    struct heap_block *small = search_small(index, address);
    if (small || !index->large.count)
        return small;
    struct heap_block **large = index->large.items;
    for (size_t count = index->large.count; count > 1; count -= count / 2)
        large += large[count / 2]->address <= address ? count / 2 : 0;
    return if_it_holds(*large, address);
}

void block_index_prefetch(const struct block_index *index, uint64_t soon, uint64_t later) {
    if (!index->pages.count)
        return;
    if (later - index->start < index->bytes)
        __builtin_prefetch(&index->pages.entries[map_home(&index->pages, later >> PAGE_BITS)]);
    uint64_t value =
        soon - index->start < index->bytes ? map_get(&index->pages, soon >> PAGE_BITS) : 0;
    if (value)
        __builtin_prefetch(likely_block(index, value, soon), 1);
}

void block_index_free(struct block_index *index) {
    map_free(&index->pages);
    ARRAY_FREE(&index->large);
}
