#include "analysis/heap/leaks.h"

#include "analysis/numbering.h"
#include "analysis/shortfalls.h"
#include "trace/heap.h"

struct left_blocks {
    uint32_t pool, stack;
    struct amount amount, interrupted;
};

struct gathering {
    struct map numbers;
    ARRAY(struct left_blocks) stacks;
};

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
    amount_add(&left->amount, amount);
    if (ending == TRACE_KILLED || ending == TRACE_STILL_RUNNING)
        amount_add(&left->interrupted, amount);
}

static void classify(struct leaks *leaks, const struct trace *trace, const struct left_blocks *left,
                     const struct suppressions *rules) {
    size_t rule = suppressions_match(rules, trace, left->stack);
    if (stack_is_runtimes_own(trace, left->stack)) {
        heap_sites_add(&leaks->lasting, left->pool, left->stack, left->amount);
    } else if (rule < leaks->suppressed.count) {
        amount_add(&leaks->suppressed.items[rule], left->amount);
        amount_add(&leaks->all_suppressed, left->amount);
    } else {
        heap_sites_add(&leaks->sites, left->pool, left->stack, left->amount);
        amount_add(&leaks->interrupted, left->interrupted);
    }
}

static bool is_selected(const struct trace_allocation *block, const struct trace_filter *filter,
                        uint32_t pool) {
    return block->time_ns >= filter->from_ns && block->time_ns < filter->to_ns &&
           trace_filter_has_thread(filter, block->thread) && (!pool || block->pool == pool);
}

struct leaks leaks_compute(struct trace *trace, const struct trace_filter *filter,
                           const struct leak_options *options) {
    struct leaks leaks = {.sites = {.trace = trace, .depth = options->depth},
                          .lasting = {.trace = trace, .depth = 1}};
    ARRAY_EXTEND(&leaks.suppressed, options->suppressions->count);
    struct gathering gathering = {0};
    struct trace_heap *heap = trace_heap_open(trace, 0);
    for (const struct trace_heap_event *event; (event = trace_heap_next(heap));)
        if (event->change == HEAP_LEFT && is_selected(event->block, filter, options->pool))
            add_block(&gathering, &leaks, trace, event);
    trace_heap_close(heap);

    ARRAY_EACH (left, &gathering.stacks)
        classify(&leaks, trace, left, options->suppressions);
    heap_sites_sort(&leaks.sites, false);
    heap_sites_sort(&leaks.lasting, false);
    for (uint32_t id = trace_last_id(trace, TRACE_POOLS); id; id--)
        leaks.is_sampled |=
            (!options->pool || id == options->pool) && trace_pool(trace, id)->sample_bytes;
    leaks.doubt = heap_doubt(trace);
    map_free(&gathering.numbers);
    ARRAY_FREE(&gathering.stacks);
    return leaks;
}

void leaks_free(struct leaks *leaks) {
    heap_sites_free(&leaks->sites);
    heap_sites_free(&leaks->lasting);
    ARRAY_FREE(&leaks->suppressed);
}
