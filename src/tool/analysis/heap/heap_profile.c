#include "analysis/heap/heap_profile.h"

#include "analysis/heap/reach.h"
#include "base/memory.h"
#include "base/numbers.h"

enum { SMALLEST_BUCKET_BYTES = 16 };

struct replay {
    struct heap_profile *profile;
    struct trace *trace;
    const struct trace_filter *filter;
    uint64_t *sample_bytes;  // by pool
    uint32_t *stack_numbers; // by stack: an index of `stacks`, plus 1
    struct map reaches;
    bool is_in_range;
    size_t cell;
    int64_t cell_end_ns, cell_width_ns;
};

// A pool is defined before its first block, but need not have any.
uint32_t heap_usual_pool(struct trace *trace) {
    uint32_t usual = 0;
    bool has_malloc = false;
    for (uint32_t id = trace_last_id(trace, TRACE_POOLS); id; id--)
        has_malloc |= trace_pool(trace, id)->kind == TRACE_POOL_MALLOC;
    struct trace_heap *heap = trace_heap_open(trace, 0);
    for (const struct trace_heap_event *event; (event = trace_heap_next(heap));) {
        bool is_malloc = trace_pool(trace, event->block->pool)->kind == TRACE_POOL_MALLOC;
        if (is_malloc || !usual)
            usual = event->block->pool;
        if (is_malloc || !has_malloc)
            break;
    }
    trace_heap_close(heap);
    return usual;
}

uint32_t heap_pool_named(const struct trace *trace, const char *name) {
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_POOLS); id++)
        if (strcmp(trace_pool(trace, id)->name, name) == 0)
            return id;
    return 0;
}

static void note_peak(struct heap_account *pool, int64_t time_ns) {
    pool->measures[HEAP_AT_PEAK] = pool->live;
    pool->peak_ns = time_ns;
    pool->peaks++;
}

// A stack that has not changed since the pool's latest peak still has what it had then. So it is
// enough to note that just before its next change, and no peak has to visit all stacks.
static void catch_up(struct heap_account *stack, const struct heap_account *pool) {
    if (stack->peaks != pool->peaks)
        stack->measures[HEAP_AT_PEAK] = stack->live;
    stack->peaks = pool->peaks;
}

static void enter_range(struct replay *replay) {
    struct heap_profile *profile = replay->profile;
    replay->is_in_range = true;
    ARRAY_EACH (pool, &profile->pools)
        note_peak(pool, profile->from_ns);
    profile->timeline[0] = profile->pools.items[profile->pool].live.bytes;
}

static void advance_timeline(struct replay *replay, int64_t time_ns) {
    struct heap_profile *profile = replay->profile;
    while (time_ns >= replay->cell_end_ns && replay->cell + 1 < TIMELINE_CELLS) {
        profile->timeline[++replay->cell] = profile->pools.items[profile->pool].live.bytes;
        replay->cell_end_ns += replay->cell_width_ns;
    }
}

static inline void apply(struct heap_account *account, const struct trace_heap_event *event,
                         struct amount amount, bool is_in_range) {
    struct amount change = event->change == HEAP_ALLOCATED ? amount : amount_negated(amount);
    amount_add(&account->live, change);
    if (!is_in_range || event->change == HEAP_LEFT)
        return;
    amount_add(&account->measures[HEAP_GROWTH], change);
    if (event->block->is_remainder)
        return;
    if (event->change == HEAP_ALLOCATED)
        amount_add(&account->measures[HEAP_TOTAL], amount);
    else if (event->time_ns - event->block->time_ns < SHORT_LIFE_NS)
        amount_add(&account->measures[HEAP_SHORT_LIVED], amount);
}

static struct heap_account *account_of_stack(struct replay *replay, uint32_t stack) {
    struct heap_profile *profile = replay->profile;
    if (!replay->stack_numbers[stack]) {
        ARRAY_PUSH(&profile->stacks, (struct heap_account){.id = stack});
        replay->stack_numbers[stack] = (uint32_t)profile->stacks.count;
    }
    return &profile->stacks.items[replay->stack_numbers[stack] - 1];
}

static unsigned size_bucket(uint64_t size) {
    return 64 - (unsigned)__builtin_clzll(max_u64(size, SMALLEST_BUCKET_BYTES) - 1);
}

static void add_details(struct replay *replay, const struct trace_heap_event *event,
                        struct amount amount) {
    struct heap_profile *profile = replay->profile;
    const struct trace_allocation *block = event->block;
    struct heap_account *stack = account_of_stack(replay, block->stack);
    catch_up(stack, &profile->pools.items[profile->pool]);
    apply(stack, event, amount, replay->is_in_range);
    if (!replay->is_in_range)
        return;
    advance_timeline(replay, event->time_ns);
    if (event->change != HEAP_ALLOCATED || block->is_remainder)
        return;
    amount_add(&profile->sizes[size_bucket(block->size)], amount);
    heap_places_add(&profile->places, event, amount);
}

// A cut starts with the blocks that were live, which are older than any range of it.
static bool is_carried_over(const struct trace *trace, const struct trace_heap_event *event) {
    return event->block->is_remainder && event->change == HEAP_ALLOCATED &&
           event->time_ns <= trace_process(trace, event->process)->start_ns;
}

static void add_event(struct replay *replay, const struct trace_heap_event *event) {
    struct heap_profile *profile = replay->profile;
    uint32_t id = event->block->pool;
    struct heap_account *pool = &profile->pools.items[id];
    struct amount amount = amount_of(event->block, replay->sample_bytes[id]);
    bool has_details = id && id == profile->pool;
    if (has_details)
        add_details(replay, event, amount);
    pool->id = id;
    apply(pool, event, amount, replay->is_in_range);
    if (replay->is_in_range && is_carried_over(replay->trace, event)) {
        amount_add(&pool->measures[HEAP_GROWTH], amount_negated(amount));
        if (has_details)
            amount_add(&account_of_stack(replay, event->block->stack)->measures[HEAP_GROWTH],
                       amount_negated(amount));
    }
    if (event->change == HEAP_LEFT && event->block->time_ns >= replay->filter->from_ns) {
        enum trace_reach reach = block_reach(replay->trace, event->block, &replay->reaches);
        pool->is_scanned |= reach == REACH_REACHABLE || reach == REACH_LOST;
        amount_add(&pool->lost, reach == REACH_LOST ? amount : (struct amount){0});
    }
    if (!replay->is_in_range || event->change != HEAP_ALLOCATED)
        return;
    if (pool->live.bytes > pool->measures[HEAP_AT_PEAK].bytes)
        note_peak(pool, event->time_ns);
    if (has_details)
        profile->timeline[replay->cell] =
            max_i64(profile->timeline[replay->cell], pool->live.bytes);
}

static void run_replay(struct replay *replay) {
    struct trace_heap *heap = trace_heap_open(replay->trace, 0);
    for (const struct trace_heap_event *event;
         (event = trace_heap_next(heap)) && event->time_ns < replay->filter->to_ns;) {
        if (!replay->is_in_range && event->time_ns >= replay->filter->from_ns)
            enter_range(replay);
        if (trace_filter_has_thread(replay->filter, event->block->thread))
            add_event(replay, event);
    }
    trace_heap_close(heap);
    if (!replay->is_in_range)
        enter_range(replay);
    advance_timeline(replay, INT64_MAX);
}

struct heap_profile heap_profile_compute(struct trace *trace, const struct trace_filter *filter,
                                         uint32_t pool) {
    struct heap_profile profile = {.pool = pool,
                                   .to_ns = min_i64(filter->to_ns, trace_end_ns(trace))};
    profile.from_ns = min_i64(profile.to_ns, max_i64(0, filter->from_ns));
    size_t pool_count = (size_t)trace_last_id(trace, TRACE_POOLS) + 1;
    ARRAY_EXTEND(&profile.pools, pool_count);
    if (pool)
        profile.places = heap_places_start(trace, filter);
    struct replay replay = {
        .profile = &profile,
        .trace = trace,
        .filter = filter,
        .sample_bytes = memory_zeroed(pool_count, sizeof *replay.sample_bytes),
        .stack_numbers = memory_zeroed((size_t)trace_last_id(trace, TRACE_STACKS) + 1,
                                       sizeof *replay.stack_numbers),
        .cell_width_ns = (profile.to_ns - profile.from_ns) / TIMELINE_CELLS + 1};
    replay.cell_end_ns = profile.from_ns + replay.cell_width_ns;
    for (uint32_t id = 0; id < pool_count; id++)
        replay.sample_bytes[id] = trace_pool(trace, id)->sample_bytes;
    run_replay(&replay);
    ARRAY_EACH (stack, &profile.stacks)
        catch_up(stack, &profile.pools.items[pool]);
    heap_places_finish(&profile.places);
    free(replay.sample_bytes);
    free(replay.stack_numbers);
    map_free(&replay.reaches);
    return profile;
}

struct call_tree heap_profile_tree(const struct trace *trace, const struct heap_profile *profile,
                                   enum heap_measure measure, bool by_blocks) {
    struct call_tree tree = {.trace = trace};
    ARRAY_EACH (stack, &profile->stacks) {
        struct amount amount = stack->measures[measure];
        int64_t blocks = amount_blocks(amount);
        if (blocks > 0)
            call_tree_add(&tree, stack->id,
                          (struct cost){by_blocks ? blocks : amount.bytes, (uint64_t)blocks});
    }
    call_tree_finish(&tree);
    return tree;
}

void heap_profile_free(struct heap_profile *profile) {
    ARRAY_FREE(&profile->pools);
    ARRAY_FREE(&profile->stacks);
    heap_places_free(&profile->places);
}
