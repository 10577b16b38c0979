#include "analysis/path/slices.h"

#include "analysis/sums.h"
#include "analysis/waits/wait_index.h"
#include "analysis/waits/wait_kinds.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "trace/range.h"
#include "trace/wait_objects.h"

enum {
    EVENTS_PER_SLICE = 100000,
    SHORTEST_SPIN_NS = 50000,
    LOSS_DELAY_NS = 20000000, // a loss is noticed up to this much later
};

static void load_losses(struct slices *slices) {
    struct trace_rows *rows = trace_rows_open(slices->trace, TRACE_LOSSES, &TRACE_EVERYTHING);
    for (const struct trace_loss *loss; (loss = trace_rows_next(rows));) {
        bool is_of_all = strcmp(loss->kind, "overwritten buffers") == 0;
        if (strcmp(loss->kind, "scheduler records") == 0)
            ARRAY_PUSH(&slices->lost_switches, loss->time_ns);
        else if (is_of_all || strcmp(loss->kind, "lock events") == 0 ||
                 (loss->thread && strcmp(loss->kind, "wait stacks") == 0))
            ARRAY_PUSH(&slices->lost_calls, loss->time_ns);
    }
    trace_rows_close(rows);
    ARRAY_SORT(&slices->lost_switches, compare_i64);
    ARRAY_SORT(&slices->lost_calls, compare_i64);
}

static bool has_time_in(const int64_t *times, size_t count, int64_t from_ns, int64_t to_ns) {
    size_t first = PARTITION_POINT(i, 0, count, times[i] < from_ns);
    return first < count && times[first] <= to_ns;
}

bool slices_lack_switches(const struct slices *slices, int64_t from_ns, int64_t to_ns) {
    return has_time_in(slices->lost_switches.items, slices->lost_switches.count, from_ns,
                       to_ns + LOSS_DELAY_NS);
}

// A thread's drops are summed up for a while, under the time of the first.
bool slices_lack_calls(const struct slices *slices, int64_t from_ns, int64_t to_ns) {
    return has_time_in(slices->lost_calls.items, slices->lost_calls.count, from_ns - NS_PER_S,
                       to_ns + LOSS_DELAY_NS);
}

struct slices *slices_open(struct trace *trace, bool has_only_waits) {
    static const enum trace_table tables[] = {TRACE_WAITS,
                                              TRACE_BLOCKING_CALLS,
                                              TRACE_WAKES,
                                              TRACE_IO_CALLS,
                                              TRACE_LOCK_RELEASES,
                                              TRACE_SAMPLES,
                                              0};
    struct slices *slices = memory_zeroed(1, sizeof *slices);
    slices->trace = trace;
    slices->has_only_waits = has_only_waits;
    slices->has_hooks =
        trace_info(trace, "waits", 0) && trace_row_count(trace, TRACE_BLOCKING_CALLS);
    slices->bounds = trace_time_slices(trace, tables, !has_only_waits, EVENTS_PER_SLICE);
    slices->lifetimes = lifetimes_index(trace);
    ARRAY_PUSH(&slices->nests, (struct zone_nest){0});
    load_losses(slices);
    return slices;
}

void slices_close(struct slices *slices) {
    for (struct slice *slice = slices->kept; slice < slices->kept + KEPT_SLICES; slice++) {
        ARRAY_FREE(&slice->waits);
        ARRAY_FREE(&slice->samples);
        ARRAY_FREE(&slice->stalls);
        ARRAY_FREE(&slice->zones);
        ARRAY_FREE(&slice->wakes);
        ARRAY_FREE(&slice->runs);
        ARRAY_FREE(&slice->events);
        map_free(&slice->waiters);
    }
    ARRAY_FREE(&slices->bounds);
    lifetimes_free(&slices->lifetimes);
    ARRAY_FREE(&slices->nests);
    map_free(&slices->nests_by_key);
    ARRAY_FREE(&slices->lost_switches);
    ARRAY_FREE(&slices->lost_calls);
    interner_free(&slices->names);
    free(slices);
}

static int compare_waits(const void *first, const void *second) {
    const struct slice_wait *a = first, *b = second;
    return a->thread != b->thread       ? COMPARE(a->thread, b->thread)
           : a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                        : COMPARE(a->end_ns, b->end_ns);
}

static int compare_samples(const void *first, const void *second) {
    const struct slice_sample *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static int compare_wakes(const void *first, const void *second) {
    const struct slice_wake *a = first, *b = second;
    return a->object != b->object ? COMPARE(a->object, b->object)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static int compare_stalls(const void *first, const void *second) {
    const struct slice_stall *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static void load_stalls(struct trace *trace, struct slice *slice,
                        const struct trace_filter *range) {
    slice->stalls.count = 0;
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_STALLS, range);
    for (const struct trace_stall *row; (row = trace_rows_next(rows));)
        ARRAY_PUSH(&slice->stalls,
                   (struct slice_stall){row->time_ns, row->thread, row->time_ns + row->dur_ns});
    trace_rows_close(rows);
    ARRAY_SORT(&slice->stalls, compare_stalls);
}

static void load_waits(struct trace *trace, struct slice *slice, const struct trace_filter *range) {
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_WAITS, range);
    for (const struct trace_wait *row; (row = trace_rows_next(rows));)
        ARRAY_PUSH(&slice->waits,
                   (struct slice_wait){row->time_ns, row->thread, row->waker,
                                       row->time_ns + row->dur_ns, row->object, row->also,
                                       row->stack, row->target, row->cpu, wait_kind_of(trace, row),
                                       row->preempted, row->ended,
                                       row->origin == TRACE_WAIT_IS_CALL});
    trace_rows_close(rows);
    ARRAY_SORT(&slice->waits, compare_waits);
}

bool slice_shows_running(const struct slice *slice, uint32_t thread, int64_t from_ns,
                         int64_t to_ns) {
    int64_t sampled_ns = 0;
    size_t end = SLICE_FIND(&slice->samples, thread, to_ns);
    for (size_t i = SLICE_FIND(&slice->samples, thread, from_ns); i < end; i++)
        sampled_ns += slice->samples.items[i].weight_ns;
    return sampled_ns > (to_ns - from_ns) / 3;
}

static int compare_ends(const void *first, const void *second) {
    const struct slice_wait *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->end_ns, b->end_ns);
}

// Without context switches and hooks there are still the waits for children. One that is reaped
// without a wait was awaited in some other call, unless the thread was busy.
static void load_waits_for_children(struct trace *trace, struct slice *slice,
                                    const struct trace_filter *range) {
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_BLOCKING_CALLS, range);
    for (const struct trace_blocking_call *row; (row = trace_rows_next(rows));)
        if (row->kind == WAIT_FOR_CHILD)
            ARRAY_PUSH(&slice->waits, (struct slice_wait){row->time_ns, row->thread,
                                                          .end_ns = row->time_ns + row->dur_ns,
                                                          row->object, .kind = WAIT_FOR_CHILD,
                                                          .has_ended = true, .is_call = true});
    trace_rows_close(rows);
    ARRAY_SORT(&slice->waits, compare_ends);
    size_t kept = 0;
    ARRAY_EACH (wait, &slice->waits) {
        const struct slice_wait *last = kept ? &slice->waits.items[kept - 1] : NULL;
        last = last && last->thread == wait->thread ? last : NULL;
        int64_t since_ns = last ? last->end_ns : trace_thread(trace, wait->thread)->start_ns;
        if (wait->start_ns == wait->end_ns && !(last && last->object == wait->object) &&
            !slice_shows_running(slice, wait->thread, since_ns, wait->end_ns))
            wait->start_ns = min_i64(since_ns, wait->end_ns);
        if (wait->start_ns < wait->end_ns)
            slice->waits.items[kept++] = *wait;
    }
    slice->waits.count = kept;
}

static uint64_t object_of_lock(const struct trace *trace, uint32_t thread, uint64_t address) {
    return object_in_memory(trace_process(trace, trace_thread(trace, thread)->process)->pid,
                            address);
}

// Names the waits within it. False if the thread never left its CPU.
static bool apply_lock_wait(struct slice *slice, const struct slice_wait *lock) {
    size_t first = SLICE_FIND(&slice->waits, lock->thread, lock->start_ns);
    size_t end = SLICE_FIND(&slice->waits, lock->thread, lock->end_ns);
    for (size_t i = first; i < end; i++) {
        struct slice_wait *wait = &slice->waits.items[i];
        if (wait->is_preempted)
            continue;
        wait->kind = WAIT_FOR_MUTEX;
        wait->target = lock->target ? lock->target : wait->target;
        wait->stack = wait->stack ? wait->stack : lock->stack;
        wait->also = wait->object;
        wait->object = lock->object;
    }
    const struct slice_wait *before = slice_wait_before(slice, lock->thread, lock->start_ns);
    return first < end || (before && before->end_ns > lock->start_ns);
}

static void load_lock_waits(struct trace *trace, struct slice *slice,
                            const struct trace_filter *range) {
    ARRAY(struct slice_wait) spins = {0};
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_LOCK_WAITS, range);
    for (const struct trace_lock_wait *row; (row = trace_rows_next(rows));) {
        struct slice_wait lock = {.start_ns = row->time_ns,
                                  .thread = row->thread,
                                  .end_ns = row->time_ns + row->dur_ns,
                                  .object = object_of_lock(trace, row->thread, row->lock),
                                  .stack = row->stack,
                                  .target = row->site,
                                  .kind = WAIT_FOR_MUTEX,
                                  .has_ended = row->acquired,
                                  .is_call = true};
        if (!apply_lock_wait(slice, &lock) && row->dur_ns >= SHORTEST_SPIN_NS)
            ARRAY_PUSH(&spins, lock);
    }
    trace_rows_close(rows);
    ARRAY_EACH (spin, &spins)
        ARRAY_PUSH(&slice->waits, *spin);
    if (spins.count)
        ARRAY_SORT(&slice->waits, compare_waits);
    ARRAY_FREE(&spins);
}

static void find_waiters(struct slice *slice) {
    ARRAY_EACH (wait, &slice->waits) {
        for (int i = 0; i < 2; i++) {
            uint64_t object = i ? wait->also : wait->object;
            uint64_t known = object ? map_get(&slice->waiters, object) : 0;
            if (object && known != (uint64_t)wait->thread + 1)
                map_put(&slice->waiters, object,
                        known ? SEVERAL_WAITERS : (uint64_t)wait->thread + 1);
        }
    }
}

static void add_wake(struct slice *slice, struct slice_wake wake) {
    if (map_get(&slice->waiters, wake.object) || object_class(wake.object) == OBJECT_START)
        ARRAY_PUSH(&slice->wakes, wake);
}

static void load_wakes(struct trace *trace, struct slice *slice, const struct trace_filter *range) {
    struct trace_rows *rows = trace_rows_open(trace, TRACE_WAKES, range);
    for (const struct trace_wake *row; (row = trace_rows_next(rows));)
        add_wake(slice, (struct slice_wake){row->object, row->time_ns, row->time_ns, row->thread,
                                            row->role});
    trace_rows_close(rows);
    rows = trace_rows_open(trace, TRACE_LOCK_RELEASES, range);
    for (const struct trace_lock_release *row; (row = trace_rows_next(rows));)
        add_wake(slice,
                 (struct slice_wake){object_of_lock(trace, row->thread, row->lock), row->time_ns,
                                     row->time_ns, row->thread, WAKE_RELEASES});
    trace_rows_close(rows);
    rows = trace_rows_open_touching(trace, TRACE_IO_CALLS, range);
    for (const struct trace_io_call *row; (row = trace_rows_next(rows));)
        if (row->channel && row->bytes)
            add_wake(slice,
                     (struct slice_wake){
                         row->operation == IO_READ ? object_of_room(row->channel) : row->channel,
                         row->time_ns, row->time_ns + row->dur_ns, row->thread, WAKE_SIGNALS});
    trace_rows_close(rows);
    ARRAY_SORT(&slice->wakes, compare_wakes);
}

static void load_samples(struct trace *trace, struct slice *slice) {
    struct trace_filter range = {.from_ns = slice->from_ns, .to_ns = slice->to_ns};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, &range);
    for (const struct trace_sample *row; (row = trace_rows_next(rows));)
        if (!row->event && row->weight_ns > 0)
            ARRAY_PUSH(&slice->samples, (struct slice_sample){row->time_ns, row->thread, row->stack,
                                                              min_i64(row->weight_ns, NS_PER_S)});
    trace_rows_close(rows);
    ARRAY_SORT(&slice->samples, compare_samples);
}

static void load(struct slices *slices, struct slice *slice, const int64_t *bounds) {
    slice->from_ns = bounds[0];
    slice->to_ns = bounds[1];
    slice->waits.count = slice->samples.count = slice->zones.count = slice->wakes.count = 0;
    slice->has_runs = slice->has_events = false;
    map_clear(&slice->waiters);
    struct trace_filter range = {.from_ns = bounds[0] - SLICE_MARGIN_NS, .to_ns = bounds[1] + 1};
    if (!slices->has_only_waits)
        load_samples(slices->trace, slice);
    load_waits(slices->trace, slice, &range);
    load_stalls(slices->trace, slice, &range);
    if (!trace_has_waits(slices->trace))
        load_waits_for_children(slices->trace, slice, &range);
    load_lock_waits(slices->trace, slice, &range);
    if (slices->has_only_waits)
        return;
    find_waiters(slice);
    load_wakes(slices->trace, slice, &range);
    slice_load_zones(slices, slice);
}

struct slice *slice_at(struct slices *slices, int64_t time_ns) {
    struct slice *found = slices->kept;
    bool is_kept = false;
    for (struct slice *slice = slices->kept; !is_kept && slice < slices->kept + KEPT_SLICES;
         slice++) {
        is_kept = slice->from_ns <= time_ns && time_ns < slice->to_ns;
        found = is_kept || slice->last_use < found->last_use ? slice : found;
    }
    if (!is_kept)
        load(slices, found, &slices->bounds.items[time_slice_at(&slices->bounds, time_ns)]);
    found->last_use = ++slices->uses;
    return found;
}
