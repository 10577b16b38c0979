#include "record/linux/scan/roots.h"

#include "base/numbers.h"
#include "os/linux/memory.h"
#include "record/linux/scan/remote_memory.h"

enum {
    TLS_SLACK_BYTES = 4096, // libc's own data of a thread, or its room for later modules
    SPARE_TLS_MODULES = 16,
    LARGEST_GUARD = 1 << 20,
    ARENA_ALIGNMENT = 64 << 20, // of glibc's heaps for threads
    MOST_OWN_LISTS = 4096,
};

#define LARGEST_UNKNOWN_MAPPING (UINT64_C(256) << 30) // a sanitizer's shadow is larger

struct search {
    const struct paused_process *process;
    const struct block_index *blocks;
    struct roots roots;
    struct spans stale; // the parts of stacks that are not in use
};

static void add_all(struct spans *spans, const struct spans *more) {
    ARRAY_EACH (span, more)
        ARRAY_PUSH(spans, *span);
}

struct spans spans_of_blocks(const struct pool_inventory *pool) {
    struct spans spans = {0};
    for (size_t i = 0; pool && i < pool->blocks.count; i++)
        spans_add(&spans, pool->blocks.items[i].address, block_end(&pool->blocks.items[i]));
    spans_tidy(&spans);
    return spans;
}

static void add_around(struct search *search, uint64_t address, uint64_t below, uint64_t above) {
    const struct region *region = layout_find(&search->process->layout, address);
    if (region && !block_index_find(search->blocks, address))
        spans_add(&search->roots.plain, address - min_u64(below, address - region->start),
                  address + min_u64(above, region->end - address));
}

// It lies on one side of the thread pointer, and one of the first two words there leads to the
// table of the storage that plugins got.
static void add_thread_storage(struct search *search, uint64_t thread_pointer) {
    const struct layout *layout = &search->process->layout;
    uint64_t bytes = layout->tls_bytes + TLS_SLACK_BYTES, words[2];
    add_around(search, thread_pointer, bytes, bytes);
    if (!remote_read(search->process->task.tid, thread_pointer, words, sizeof words))
        return;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        add_around(search, words[i], 0, sizeof words * (layout->tls_modules + SPARE_TLS_MODULES));
}

// A thread that runs a fiber or a handler elsewhere has left its own stack at an unknown depth.
static void add_thread(struct search *search, uint32_t tid, uint64_t start, uint64_t pointer) {
    const struct paused_process *process = search->process;
    const struct region *first = layout_find(&process->layout, process->state.arguments);
    const struct region *own = layout_find(&process->layout, pointer);
    const struct region *used = layout_find(&process->layout, start);
    add_thread_storage(search, pointer);
    if (used && used == first) {
        spans_add(&search->roots.plain, start, first->end);
    } else if (block_index_find(search->blocks, pointer)) {
        return; // the stack is a block
    } else if (used && used == own && start < pointer && !block_index_find(search->blocks, start)) {
        spans_add(&search->roots.plain, start, pointer);
        if (own > process->layout.regions.items && !own[-1].is_readable)
            spans_add(&search->stale, own->start, start);
    } else if (tid == process->task.pid && first) {
        spans_add(&search->roots.plain, first->start, first->end);
    } else if (own) {
        spans_add(&search->roots.plain, own->start, pointer);
    }
}

static struct spans own_memory(const struct paused_process *process) {
    struct spans own = {0};
    add_all(&own, &process->layout.own_data);
    struct range_list list;
    uint64_t address = process->state.own_mappings;
    for (int i = 0;
         i < MOST_OWN_LISTS && remote_read(process->task.tid, address, &list, sizeof list);
         i++, address = (uintptr_t)list.next)
        for (size_t at = 0; at < RANGES_PER_LIST; at++)
            if (list.ranges[at].start)
                spans_add(&own, list.ranges[at].start, list.ranges[at].end);
    return own;
}

static bool is_a_stack(const struct layout *layout, const struct region *region) {
    const struct region *guard = region > layout->regions.items ? region - 1 : NULL;
    return guard && guard->end == region->start && guard->kind == REGION_ANONYMOUS &&
           !guard->is_readable && guard->end - guard->start <= LARGEST_GUARD;
}

// The first of malloc's blocks that ends above that address.
static size_t first_above(const struct pool_inventory *pool, uint64_t address) {
    return PARTITION_POINT(i, 0, pool->blocks.count, block_end(&pool->blocks.items[i]) <= address);
}

static bool has_small_block(const struct pool_inventory *pool, struct os_range span) {
    enum { SMALL_BYTES = 1024 };
    for (size_t i = pool ? first_above(pool, span.start) : 0;
         pool && i < pool->blocks.count && pool->blocks.items[i].address < span.end; i++)
        if (pool->blocks.items[i].size < SMALL_BYTES)
            return true;
    return false;
}

static void remove_blocks(struct spans *spans, const struct pool_inventory *pool) {
    struct spans rest = {0};
    ARRAY_EACH (span, spans) {
        uint64_t at = span->start;
        for (size_t i = first_above(pool, at);
             i < pool->blocks.count && pool->blocks.items[i].address < span->end; i++) {
            spans_add(&rest, at, pool->blocks.items[i].address);
            at = max_u64(at, block_end(&pool->blocks.items[i]));
        }
        spans_add(&rest, at, span->end);
    }
    ARRAY_FREE(spans);
    *spans = rest;
}

// Writable memory that no record tells of: the loader's, mapped files, the results of raw system
// calls. But also the allocator's free memory, and the stacks of threads that have ended. Those are
// left out, unless they may hold blocks that were not recorded.
static void add_other_memory(struct search *search, const struct spans *known) {
    const struct layout *layout = &search->process->layout;
    const struct heap_inventory *inventory = search->process->inventory;
    const struct pool_inventory *blocks = heap_inventory_pool(inventory, TRACE_POOL_MALLOC);
    struct spans other = {0};
    ARRAY_EACH (region, &layout->regions)
        if (region->is_writable && region->kind != REGION_FOREIGN &&
            (inventory->is_partial || region->kind == REGION_FILE ||
             (region->kind == REGION_ANONYMOUS && layout->allocator_is_libc &&
              !is_a_stack(layout, region))))
            spans_add(&other, region->start, region->end);
    spans_remove(&other, known);
    ARRAY_EACH (span, &other) {
        if (span->end - span->start > LARGEST_UNKNOWN_MAPPING)
            continue;
        if (inventory->is_partial)
            ARRAY_PUSH(&search->roots.with_allocator, *span);
        else if (span->start % ARENA_ALIGNMENT && !has_small_block(blocks, *span))
            ARRAY_PUSH(&search->roots.plain, *span);
    }
    ARRAY_FREE(&other);
}

static void remove_and_free(struct roots *roots, struct spans holes) {
    spans_tidy(&holes);
    spans_remove(&roots->plain, &holes);
    spans_remove(&roots->with_allocator, &holes);
    ARRAY_FREE(&holes);
}

struct roots roots_find(const struct paused_process *process, const struct block_index *blocks) {
    const struct layout *layout = &process->layout;
    struct search search = {.process = process, .blocks = blocks};
    struct roots *roots = &search.roots;
    struct spans mappings =
        spans_of_blocks(heap_inventory_pool(process->inventory, TRACE_POOL_MMAP));
    struct spans own = own_memory(process), known = {0};
    add_all(&known, &own);
    add_all(&known, &mappings);
    add_all(&known, &layout->data);
    add_all(&known, &layout->allocator_data);
    spans_tidy(&known);
    add_other_memory(&search, &known);
    ARRAY_FREE(&known);
    struct spans freed = spans_of_blocks(&process->inventory->freed);
    spans_remove(&roots->with_allocator, &freed);
    ARRAY_FREE(&freed);

    add_all(&roots->plain, &layout->data);
    // Another allocator's variables are all its own.
    if (layout->allocator_is_libc)
        add_all(&roots->with_allocator, &layout->allocator_data);
    add_around(&search, process->state.arguments, 0, UINT64_MAX);
    add_thread(&search, process->task.tid, process->stack_start, process->state.thread_pointer);
    ARRAY_EACH (thread, &process->others.all)
        add_thread(&search, thread->tid, thread->stack_start, thread->thread_pointer);

    spans_tidy(&roots->plain);
    spans_tidy(&roots->with_allocator);
    remove_and_free(roots, own);
    remove_and_free(roots, mappings);
    remove_and_free(roots, search.stale);
    const struct pool_inventory *pool = heap_inventory_pool(process->inventory, TRACE_POOL_MALLOC);
    if (pool) {
        remove_blocks(&roots->plain, pool);
        remove_blocks(&roots->with_allocator, pool);
    }
    return *roots;
}
