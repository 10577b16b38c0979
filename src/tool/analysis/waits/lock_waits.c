#include "analysis/waits/lock_waits.h"

#include "analysis/sums.h"
#include "analysis/waits/futex_locks.h"
#include "analysis/waits/wait_kinds.h"
#include "base/numbers.h"
#include "trace/range.h"
#include "trace/wait_objects.h"

// A futex or a semaphore goes by its object, which processes may share, and has no process here.
struct release {
    uint32_t process;
    struct trace_lock_release row;
};

struct releases {
    struct release *items; // by process, lock and time
    size_t count, capacity;
};

static int compare_locks(const struct release *a, const struct release *b) {
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(a->row.lock, b->row.lock);
}

static int compare_releases(const void *first, const void *second) {
    const struct release *a = first, *b = second;
    return compare_locks(a, b) ? compare_locks(a, b) : COMPARE(a->row.time_ns, b->row.time_ns);
}

// Those during the waits.
static struct releases load_releases(struct trace *trace, const struct lock_waits *waits) {
    struct releases releases = {0};
    if (!waits->count)
        return releases;
    struct trace_filter during = {.from_ns = INT64_MAX, .to_ns = INT64_MIN};
    ARRAY_EACH (wait, waits) {
        during.from_ns = min_i64(during.from_ns, wait->start_ns);
        during.to_ns = max_i64(during.to_ns, wait->start_ns + wait->dur_ns + 1);
    }
    struct trace_rows *rows = trace_rows_open(trace, TRACE_LOCK_RELEASES, &during);
    for (const struct trace_lock_release *row; (row = trace_rows_next(rows));)
        ARRAY_PUSH(&releases, (struct release){trace_thread(trace, row->thread)->process, *row});
    trace_rows_close(rows);
    rows = trace_rows_open(trace, TRACE_WAKES, &during);
    for (const struct trace_wake *row;
         trace_has_futex_locks(trace) && (row = trace_rows_next(rows));)
        if (futex_serves_as_lock(trace, row->object))
            ARRAY_PUSH(&releases, (struct release){
                                      0, {row->time_ns, row->thread, row->stack, row->object, 0}});
    trace_rows_close(rows);
    ARRAY_SORT(&releases, compare_releases);
    return releases;
}

static size_t first_from(const struct releases *releases, const struct release *wanted) {
    return PARTITION_POINT(i, 0, releases->count,
                           compare_releases(&releases->items[i], wanted) < 0);
}

static void find_holder(const struct releases *releases, struct lock_wait *wait) {
    struct release wanted = {
        wait->object ? 0 : wait->process,
        {.time_ns = wait->start_ns, .lock = wait->object ? wait->object : wait->lock}};
    const struct trace_lock_release *best = NULL;
    int64_t end_ns = wait->start_ns + wait->dur_ns, last_ns = wait->start_ns, longest_ns = -1;
    for (size_t i = first_from(releases, &wanted); i < releases->count; i++) {
        const struct trace_lock_release *row = &releases->items[i].row;
        if (compare_locks(&releases->items[i], &wanted) || row->time_ns > end_ns)
            break;
        if (row->time_ns - last_ns > longest_ns) {
            longest_ns = row->time_ns - last_ns;
            best = row;
        }
        last_ns = row->time_ns;
    }
    wait->changed_hands = best;
    if (!best || (!wait->acquired && wait->holder && end_ns - last_ns > longest_ns))
        return;
    wait->holder = best->thread;
    wait->holder_stack = best->stack;
    wait->taken_at = best->taken_at;
}

static int compare_starts(const void *first, const void *second) {
    const struct lock_wait *a = first, *b = second;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->thread, b->thread);
}

struct lock_wait lock_wait_of(const struct trace *trace, const struct trace_lock_wait *row) {
    return (struct lock_wait){.start_ns = row->time_ns,
                              .dur_ns = capped_duration(row->dur_ns),
                              .thread = row->thread,
                              .process = trace_thread(trace, row->thread)->process,
                              .lock = row->lock,
                              .name = row->site ? trace_site(trace, row->site)->name : "",
                              .stack = row->stack,
                              .acquired = row->acquired,
                              .holder = row->owner,
                              .taken_at = row->taken_at};
}

void lock_waits_find_holders(struct trace *trace, struct lock_waits *waits) {
    struct releases releases = load_releases(trace, waits);
    ARRAY_EACH (wait, waits)
        find_holder(&releases, wait);
    ARRAY_FREE(&releases);
}

// A marked lock that is made of a futex has its waits already.
static void add_futex_waits(struct trace *trace, const struct trace_filter *filter,
                            struct lock_waits *waits) {
    struct map marked_ends = {0};
    size_t marked_count = waits->count, next = 0;
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_BLOCKING_CALLS, filter);
    for (const struct trace_blocking_call *call; (call = trace_rows_next(rows));) {
        if ((call->kind != WAIT_FOR_FUTEX && call->kind != WAIT_FOR_SEMAPHORE) ||
            !futex_serves_as_lock(trace, call->object))
            continue;
        const char *kind = wait_meaning_of(trace, call->stack)->lock_kind;
        ARRAY_PUSH(waits,
                   (struct lock_wait){.start_ns = call->time_ns,
                                      .dur_ns = call->dur_ns,
                                      .thread = call->thread,
                                      .process = trace_thread(trace, call->thread)->process,
                                      .lock = object_address(call->object),
                                      .object = call->object,
                                      .name = kind ? kind : trace_site(trace, call->target)->name,
                                      .stack = call->stack,
                                      .acquired = true});
    }
    trace_rows_close(rows);
    if (marked_count == waits->count)
        return;
    ARRAY_SORT(waits, compare_starts);
    ARRAY_EACH (wait, waits) {
        if (!wait->object)
            map_put(&marked_ends, wait->thread, (uint64_t)(wait->start_ns + wait->dur_ns));
        if (!wait->object || wait->start_ns >= (int64_t)map_get(&marked_ends, wait->thread))
            waits->items[next++] = *wait;
    }
    waits->count = next;
    map_free(&marked_ends);
}

struct lock_waits lock_waits_load(struct trace *trace, const struct trace_filter *filter) {
    struct lock_waits waits = {0};
    struct trace_filter since_the_start = *filter;
    since_the_start.from_ns = INT64_MIN;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_LOCK_WAITS, &since_the_start);
    for (const struct trace_lock_wait *row; (row = trace_rows_next(rows));)
        if (range_touches(filter, row->time_ns, capped_duration(row->dur_ns)))
            ARRAY_PUSH(&waits, lock_wait_of(trace, row));
    trace_rows_close(rows);
    if (trace_has_futex_locks(trace))
        add_futex_waits(trace, filter, &waits);
    lock_waits_find_holders(trace, &waits);
    ARRAY_SORT(&waits, compare_starts);
    return waits;
}
