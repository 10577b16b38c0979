#include "trace/wait_calls.h"

#include "base/numbers.h"
#include "trace/block.h"
#include "trace/range.h"
#include "trace/wait_split.h"

// The program's clock and the kernel's differ by far less than the margin.
enum { CALLS_PER_SLICE = 1 << 16, MARGIN_NS = 1000000 };

static int compare_calls(const void *first, const void *second) {
    const struct trace_blocking_call *a = first, *b = second;
    return a->thread != b->thread     ? COMPARE(a->thread, b->thread)
           : a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                      : COMPARE(a->dur_ns, b->dur_ns);
}

static void load(struct call_slice *slice, struct trace *trace, const int64_t *bounds) {
    slice->calls.count = 0;
    struct trace_filter filter = {.from_ns = bounds[0] - MARGIN_NS, .to_ns = bounds[1]};
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_BLOCKING_CALLS, &filter);
    for (const struct trace_blocking_call *call; (call = trace_rows_next(rows));)
        ARRAY_PUSH(&slice->calls, (struct known_call){*call, INT64_MAX});
    trace_rows_close(rows);
    ARRAY_SORT(&slice->calls, compare_calls);
    slice->from_ns = bounds[0];
    slice->to_ns = trace_is_interrupted(trace) ? bounds[0] : bounds[1];
}

// Any that the wait overlaps will do. Waits are read about in the order of their ends.
static struct call_slice *slice_for(struct wait_calls *calls, struct trace *trace, int64_t start_ns,
                                    int64_t end_ns) {
    struct call_slice *oldest = calls->kept;
    for (struct call_slice *slice = calls->kept; slice < calls->kept + KEPT_CALL_SLICES; slice++) {
        if (slice->from_ns < slice->to_ns && slice->from_ns <= end_ns && slice->to_ns > start_ns)
            return slice;
        oldest = slice->last_use < oldest->last_use ? slice : oldest;
    }
    load(oldest, trace, &calls->slices.items[time_slice_at(&calls->slices, end_ns)]);
    return oldest;
}

static struct known_call *call_around(struct wait_calls *calls, struct trace *trace,
                                      int64_t horizon_ns, const struct trace_wait *wait) {
    int64_t end_ns = wait->time_ns + min_i64(max_i64(wait->dur_ns, 0), TRACE_TIME_LIMIT);
    struct call_slice *slice = slice_for(calls, trace, wait->time_ns,
                                         max_i64(wait->time_ns, min_i64(end_ns, horizon_ns - 1)));
    slice->last_use = ++calls->uses;
    struct trace_blocking_call wanted = {wait->time_ns, wait->thread, .dur_ns = INT64_MAX};
    size_t before = PARTITION_POINT(i, 0, slice->calls.count,
                                    compare_calls(&slice->calls.items[i], &wanted) <= 0);
    struct known_call *known = before ? &slice->calls.items[before - 1] : NULL;
    return known && known->row.thread == wait->thread &&
                   wait->time_ns - known->row.time_ns < known->row.dur_ns
               ? known
               : NULL;
}

bool wait_calls_fill_in(struct wait_calls *calls, struct trace *trace, int64_t horizon_ns,
                        struct trace_wait *wait, struct trace_wait *rest) {
    if (!calls->slices.count) {
        calls->slices = trace_time_slices(
            trace, (const enum trace_table[]){TRACE_BLOCKING_CALLS, 0}, false, CALLS_PER_SLICE);
        calls->has_calls = trace_row_count(trace, TRACE_BLOCKING_CALLS);
    }
    if (!calls->has_calls || wait->preempted || wait->kind || wait->origin != TRACE_WAIT_AT_SWITCH)
        return false;
    struct known_call *known = call_around(calls, trace, horizon_ns, wait);
    if (!known)
        return false;
    const struct trace_blocking_call *call = &known->row;
    wait->kind = call->kind;
    wait->target = call->target;
    wait->object = call->object;
    wait->also = call->also;
    if (!wait->stack && call->stack) {
        wait->stack = call->stack;
        wait->complete = call->complete;
        wait->origin = TRACE_WAIT_IN_CALL;
    }
    // A later wait is for something else: a condition variable's mutex, or SIGCONT.
    known->first_wait_ns = min_i64(known->first_wait_ns, wait->time_ns);
    return wait->time_ns == known->first_wait_ns && !wait->woken &&
           wait_split_at_timeout(wait, call->timeout_ns, rest);
}

void wait_calls_free(struct wait_calls *calls) {
    ARRAY_FREE(&calls->slices);
    for (size_t i = 0; i < KEPT_CALL_SLICES; i++)
        ARRAY_FREE(&calls->kept[i].calls);
}
