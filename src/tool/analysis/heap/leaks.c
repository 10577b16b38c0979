#include "analysis/heap/leaks.h"

#include "analysis/heap/reach.h"
#include "analysis/numbering.h"
#include "analysis/shortfalls.h"
#include "trace/heap.h"

struct left_blocks {
    uint32_t pool, stack;
    struct amount lost, reachable;
    unscanned_parts unscanned;
    struct amount interrupted;
};

struct gathering {
    struct map numbers, reaches;
    struct map whys; // by process and reach
    ARRAY(struct left_blocks) stacks;
};

static void add_unscanned(unscanned_parts *parts, const char *why, struct amount amount) {
    ARRAY_EACH (part, parts) {
        if (part->why == why) {
            amount_add(&part->amount, amount);
            return;
        }
    }
    ARRAY_PUSH(parts, (struct unscanned){why, amount});
}

static const char *why_of(struct gathering *gathering, const struct trace *trace,
                          const struct trace_heap_event *event) {
    uint64_t key = map_pair_key(event->process, event->block->reach);
    if (!map_get(&gathering->whys, key))
        map_put(&gathering->whys, key,
                (uintptr_t)why_unscanned(trace, event->process, event->block));
    return map_get_pointer(&gathering->whys, key);
}

static void add_block(struct gathering *gathering, struct leaks *leaks, const struct trace *trace,
                      const struct trace_heap_event *event) {
    const struct trace_allocation *block = event->block;
    uint64_t sample_bytes = trace_pool(trace, block->pool)->sample_bytes;
    struct amount amount = amount_of(block, sample_bytes);
    uint32_t ending = trace_process(trace, event->process)->ending;
    if (ending == TRACE_REPLACED) {
        amount_add(&leaks->before_exec, amount);
        return;
    }
    size_t number = number_key(&gathering->numbers, map_pair_key(block->pool, block->stack));
    ARRAY_EXTEND(&gathering->stacks, number + 1);
    struct left_blocks *left = &gathering->stacks.items[number];
    left->pool = block->pool;
    left->stack = block->stack;
    enum trace_reach reach = block_reach(trace, block, &gathering->reaches);
    if (reach != REACH_UNSCANNED && reach != REACH_UNKNOWN) {
        amount_add(reach == REACH_LOST ? &left->lost : &left->reachable, amount);
        return;
    }
    add_unscanned(&left->unscanned, why_of(gathering, trace, event), amount);
    if (ending == TRACE_KILLED || ending == TRACE_STILL_RUNNING)
        amount_add(&left->interrupted, amount);
}

// Only without a scan do names have to tell what the runtimes keep from what they have lost.
static void classify(struct leaks *leaks, const struct trace *trace, const struct left_blocks *left,
                     const struct suppressions *rules) {
    bool is_runtimes = stack_is_runtimes_own(trace, left->stack);
    struct amount leaked = left->lost, kept = left->reachable;
    ARRAY_EACH (part, &left->unscanned)
        amount_add(is_runtimes ? &kept : &leaked, part->amount);
    heap_sites_add(is_runtimes ? &leaks->lasting : &leaks->reachable, left->pool, left->stack,
                   kept);
    size_t rule = suppressions_match(rules, trace, left->stack);
    if (rule < leaks->suppressed.count) {
        amount_add(&leaks->suppressed.items[rule], leaked);
        amount_add(&leaks->all_suppressed, leaked);
        return;
    }
    heap_sites_add(&leaks->sites, left->pool, left->stack, leaked);
    amount_add(&leaks->lost, left->lost);
    if (is_runtimes)
        return;
    amount_add(&leaks->interrupted, left->interrupted);
    ARRAY_EACH (part, &left->unscanned)
        add_unscanned(&leaks->unscanned, part->why, part->amount);
}

static bool is_selected(const struct trace_allocation *block, const struct trace_filter *filter,
                        uint32_t pool) {
    return block->time_ns >= filter->from_ns && block->time_ns < filter->to_ns &&
           trace_filter_has_thread(filter, block->thread) && (!pool || block->pool == pool);
}

struct leaks leaks_compute(struct trace *trace, const struct trace_filter *filter,
                           const struct leak_options *options) {
    struct leaks leaks = {.sites = {.trace = trace, .depth = options->depth},
                          .reachable = {.trace = trace, .depth = options->depth},
                          .lasting = {.trace = trace, .depth = 1}};
    ARRAY_EXTEND(&leaks.suppressed, options->suppressions->count);
    struct gathering gathering = {0};
    struct trace_heap *heap = trace_heap_open(trace, 0);
    for (const struct trace_heap_event *event; (event = trace_heap_next(heap));)
        if (event->change == HEAP_LEFT && is_selected(event->block, filter, options->pool))
            add_block(&gathering, &leaks, trace, event);
    trace_heap_close(heap);

    ARRAY_EACH (left, &gathering.stacks) {
        classify(&leaks, trace, left, options->suppressions);
        ARRAY_FREE(&left->unscanned);
    }
    heap_sites_sort(&leaks.reachable, false);
    heap_sites_sort(&leaks.sites, false);
    heap_sites_sort(&leaks.lasting, false);
    for (uint32_t id = trace_last_id(trace, TRACE_POOLS); id; id--)
        leaks.is_sampled |=
            (!options->pool || id == options->pool) && trace_pool(trace, id)->sample_bytes;
    leaks.doubt = heap_doubt(trace);
    map_free(&gathering.numbers);
    map_free(&gathering.reaches);
    map_free(&gathering.whys);
    ARRAY_FREE(&gathering.stacks);
    return leaks;
}

void leaks_free(struct leaks *leaks) {
    heap_sites_free(&leaks->sites);
    heap_sites_free(&leaks->reachable);
    heap_sites_free(&leaks->lasting);
    ARRAY_FREE(&leaks->unscanned);
    ARRAY_FREE(&leaks->suppressed);
}
