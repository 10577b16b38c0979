#include "record/linux/scan/marking.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/scan/remote_memory.h"
#include "trace/heap/heap_addresses.h"

enum { LOOK_AHEAD = 8, FEWEST_WORTH_A_SWEEP = 64, WIDEST_GAP = 4096 };

struct marking {
    const struct paused_process *process;
    struct remote_memory memory;
    struct block_index blocks;   // whose words are followed once they are reached
    struct block_index mappings; // which are roots whether or not they are
    ARRAY(size_t) unvisited;     // of those
    // Of the words being visited.
    const struct heap_block *mapping;
    bool may_be_allocators;
};

// glibc points to a free chunk by its header, which overlaps the end of the block before it.
static bool is_next_header(const struct heap_block *block, uint64_t address) {
    return address == block->address + chunk_size(block->size) - 16;
}

static void follow(void *context, const uint64_t *words, size_t count) {
    struct marking *marking = context;
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * LOOK_AHEAD < count)
            block_index_prefetch(&marking->blocks, words[i + LOOK_AHEAD],
                                 words[i + 2 * LOOK_AHEAD]);
        struct heap_block *block = block_index_find(&marking->blocks, words[i]);
        if (!block) {
            block = block_index_find(&marking->mappings, words[i]);
            if (block && block != marking->mapping)
                block->reach = REACH_REACHABLE;
        } else if (block->reach == REACH_LOST &&
                   !(marking->may_be_allocators && is_next_header(block, words[i]))) {
            block->reach = REACH_REACHABLE;
            ARRAY_PUSH(&marking->unvisited, (size_t)(block - marking->blocks.blocks));
        }
    }
}

static void follow_spans(struct marking *marking, const struct spans *spans) {
    ARRAY_EACH (span, spans)
        remote_memory_visit(&marking->memory, *span, follow, marking);
}

static void follow_block(struct marking *marking, const struct heap_block *block) {
    remote_memory_visit(&marking->memory, (struct os_range){block->address, block_end(block)},
                        follow, marking);
}

static void follow_registers(struct marking *marking) {
    const struct paused_process *process = marking->process;
    follow(marking, process->others.registers.items, process->others.registers.count);
    follow(marking, (const uint64_t[]){process->stack_start, process->state.thread_pointer}, 2);
    ARRAY_EACH (thread, &process->others.all)
        follow(marking, &thread->thread_pointer, 1);
}

// In order of address, so that one read serves many neighbours.
static void follow_in_order(struct marking *marking, const size_t *numbers, size_t count) {
    const struct heap_block *blocks = marking->blocks.blocks;
    for (size_t first = 0, end; first < count; first = end) {
        struct os_range run = {blocks[numbers[first]].address, block_end(&blocks[numbers[first]])};
        for (end = first + 1; end < count; end++) {
            const struct heap_block *next = &blocks[numbers[end]];
            if (next->address - run.end > WIDEST_GAP ||
                block_end(next) - run.start > REMOTE_WINDOW_BYTES)
                break;
            run.end = block_end(next);
        }
        if (end > first + 1)
            remote_memory_preload(&marking->memory, run);
        for (size_t i = first; i < end; i++)
            follow_block(marking, &blocks[numbers[i]]);
    }
}

static void sweep_unvisited(struct marking *marking) {
    size_t words = marking->blocks.count / 64 + 1, count = 0, *numbers = marking->unvisited.items;
    uint64_t *bits = memory_zeroed(words, sizeof *bits);
    ARRAY_EACH (number, &marking->unvisited)
        bits[*number / 64] |= UINT64_C(1) << *number % 64;
    for (size_t word = 0; word < words; word++)
        for (uint64_t rest = bits[word]; rest; rest &= rest - 1)
            numbers[count++] = word * 64 + (size_t)__builtin_ctzll(rest);
    free(bits);
    marking->unvisited = (__typeof__(marking->unvisited)){0};
    follow_in_order(marking, numbers, count);
    free(numbers);
}

static void follow_to_the_end(struct marking *marking) {
    while (marking->unvisited.count) {
        if (marking->unvisited.count > FEWEST_WORTH_A_SWEEP + marking->blocks.count / 256)
            sweep_unvisited(marking);
        else
            follow_block(marking, marking->blocks.blocks +
                                      marking->unvisited.items[--marking->unvisited.count]);
    }
}

static bool is_readable(const struct marking *marking, const struct heap_block *block) {
    const struct region *region = layout_find(&marking->process->layout, block->address);
    return region && region->is_readable;
}

static void presume_lost(const struct marking *marking, struct pool_inventory *pool) {
    ARRAY_EACH (block, &pool->blocks) {
        // A guard or a reserve needs no pointer, and a pool's block may be a handle or a GPU's.
        if (pool->kind == TRACE_POOL_MALLOC || is_readable(marking, block))
            block->reach = REACH_LOST;
        else
            block->reach = pool->kind == TRACE_POOL_MMAP ? REACH_REACHABLE : REACH_UNKNOWN;
    }
}

// Adds their readable parts to `visited`.
static void follow_mappings(struct marking *marking, const struct pool_inventory *mappings,
                            struct spans *visited) {
    const struct region *first = marking->process->layout.regions.items;
    const struct region *end = first + marking->process->layout.regions.count;
    ARRAY_EACH (mapping, &mappings->blocks) {
        marking->mapping = mapping;
        while (first < end && first->end <= mapping->address)
            first++;
        for (const struct region *region = first;
             region < end && region->start < block_end(mapping); region++) {
            struct os_range part = {max_u64(region->start, mapping->address),
                                    min_u64(region->end, block_end(mapping))};
            if (!region->is_readable)
                continue;
            remote_memory_visit(&marking->memory, part, follow, marking);
            ARRAY_PUSH(visited, part);
        }
    }
    marking->mapping = NULL;
}

// Returns the roots, and if it `wants_blocks` all other memory that is reachable.
static struct spans mark_heap(struct marking *marking, bool wants_blocks) {
    const struct heap_inventory *inventory = marking->process->inventory;
    const struct pool_inventory *mappings = heap_inventory_pool(inventory, TRACE_POOL_MMAP);
    marking->blocks = block_index_of(heap_inventory_pool(inventory, TRACE_POOL_MALLOC));
    marking->mappings = block_index_of(mappings);
    struct roots roots = roots_find(marking->process, &marking->blocks);
    follow_registers(marking);
    follow(marking, inventory->moving.items, inventory->moving.count);
    follow_spans(marking, &roots.plain);
    marking->may_be_allocators = marking->process->layout.allocator_is_libc;
    follow_spans(marking, &roots.with_allocator);
    marking->may_be_allocators = false;
    struct spans reachable = roots.plain;
    if (mappings)
        follow_mappings(marking, mappings, &reachable);
    follow_to_the_end(marking);
    block_index_free(&marking->blocks);
    block_index_free(&marking->mappings);

    const struct pool_inventory *blocks = heap_inventory_pool(inventory, TRACE_POOL_MALLOC);
    for (size_t i = 0; wants_blocks && blocks && i < blocks->blocks.count; i++)
        if (blocks->blocks.items[i].reach == REACH_REACHABLE)
            spans_add(&reachable, blocks->blocks.items[i].address,
                      block_end(&blocks->blocks.items[i]));
    ARRAY_EACH (span, &roots.with_allocator)
        ARRAY_PUSH(&reachable, *span);
    ARRAY_FREE(&roots.with_allocator);
    spans_tidy(&reachable);
    return reachable;
}

// A pool's blocks lie within other memory, and all the rest of what is reachable is their root.
static void mark_pool(struct marking *marking, const struct pool_inventory *pool,
                      const struct spans *reachable) {
    struct spans roots = {0}, own = spans_of_blocks(pool);
    ARRAY_EACH (span, reachable)
        ARRAY_PUSH(&roots, *span);
    spans_remove(&roots, &own);
    marking->blocks = block_index_of(pool);
    marking->mappings = block_index_of(NULL);
    follow_registers(marking);
    follow_spans(marking, &roots);
    follow_to_the_end(marking);
    block_index_free(&marking->blocks);
    ARRAY_FREE(&roots);
    ARRAY_FREE(&own);
}

bool mark_blocks(const struct paused_process *process) {
    struct marking marking = {.process = process};
    uint64_t bytes = 0;
    bool has_own_pools = false;
    ARRAY_EACH (pool, &process->inventory->pools) {
        presume_lost(&marking, pool);
        has_own_pools |= pool->kind == TRACE_POOL_CUSTOM;
        ARRAY_EACH (block, &pool->blocks)
            bytes += min_u64(block->size, 4096) + 256;
    }
    marking.memory = remote_memory_open(process->task.tid, bytes);
    struct spans reachable = mark_heap(&marking, has_own_pools);
    ARRAY_EACH (pool, &process->inventory->pools)
        if (pool->kind == TRACE_POOL_CUSTOM)
            mark_pool(&marking, pool, &reachable);
    ARRAY_FREE(&reachable);
    ARRAY_FREE(&marking.unvisited);
    remote_memory_close(&marking.memory);
    return !marking.memory.is_gone;
}
