#include "analysis/waits/futex_locks.h"

#include "analysis/waits/wait_kinds.h"
#include "base/array.h"
#include "base/map.h"
#include "base/memory.h"

struct evidence {
    uint64_t object;
    uint64_t waits, named_lock, named_condition; // by their stacks
    uint64_t wakes, own_wakes;
    bool is_semaphore;
};

struct gathering {
    ARRAY(struct evidence) all;
    struct map numbers, waiters;
};

static void gather_waits(struct gathering *gathering, struct trace *trace) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_BLOCKING_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_blocking_call *call; (call = trace_rows_next(rows));) {
        if (!call->object || (call->kind != WAIT_FOR_FUTEX && call->kind != WAIT_FOR_SEMAPHORE))
            continue;
        if (!map_get(&gathering->numbers, call->object)) {
            ARRAY_PUSH(&gathering->all, (struct evidence){.object = call->object});
            map_put(&gathering->numbers, call->object, gathering->all.count);
        }
        uint32_t number = (uint32_t)map_get(&gathering->numbers, call->object);
        struct evidence *evidence = &gathering->all.items[number - 1];
        const struct wait_meaning *meaning = wait_meaning_of(trace, call->stack);
        evidence->waits++;
        evidence->named_lock += meaning->is_lock;
        evidence->named_condition += meaning->is_condition;
        evidence->is_semaphore = call->kind == WAIT_FOR_SEMAPHORE;
        map_put(&gathering->waiters, map_pair_key(number, call->thread), 1);
    }
    trace_rows_close(rows);
}

static void gather_wakes(struct gathering *gathering, struct trace *trace) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_WAKES, &TRACE_EVERYTHING);
    for (const struct trace_wake *wake; gathering->all.count && (wake = trace_rows_next(rows));) {
        uint32_t number = (uint32_t)map_get(&gathering->numbers, wake->object);
        if (!number)
            continue;
        struct evidence *evidence = &gathering->all.items[number - 1];
        evidence->wakes++;
        evidence->own_wakes += wake->role == WAKE_RELEASES ||
                               (!evidence->is_semaphore &&
                                map_get(&gathering->waiters, map_pair_key(number, wake->thread)));
    }
    trace_rows_close(rows);
}

static void *find_locks(struct trace *trace) {
    struct gathering gathering = {0};
    gather_waits(&gathering, trace);
    gather_wakes(&gathering, trace);
    struct map *locks = memory_zeroed(1, sizeof *locks);
    ARRAY_EACH (evidence, &gathering.all)
        if (evidence->named_lock > evidence->waits / 2 ||
            (evidence->own_wakes > evidence->wakes / 2 && !evidence->named_condition))
            map_put(locks, evidence->object, 1);
    ARRAY_FREE(&gathering.all);
    map_free(&gathering.numbers);
    map_free(&gathering.waiters);
    return locks;
}

static void free_locks(void *made) {
    map_free(made);
    free(made);
}

static const struct trace_derivation derivation = {find_locks, free_locks};

bool futex_serves_as_lock(struct trace *trace, uint64_t object) {
    return map_get(trace_derived(trace, &derivation), object);
}

bool trace_has_futex_locks(struct trace *trace) {
    return ((const struct map *)trace_derived(trace, &derivation))->count;
}
