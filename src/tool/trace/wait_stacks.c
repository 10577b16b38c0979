#include "trace/wait_stacks.h"

#include "base/numbers.h"
#include "trace/block.h"
#include "trace/wait_split.h"

static int compare_calls(const void *first, const void *second) {
    const struct trace_blocking_call *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

static void load(struct wait_stacks *stacks, struct trace *trace) {
    if (stacks->is_loaded)
        return;
    stacks->calls.count = 0;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_BLOCKING_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_blocking_call *call; (call = trace_rows_next(rows));) {
        ARRAY_PUSH(&stacks->calls, (struct known_call){*call, INT64_MAX});
        if (call->timeout_ns)
            stacks->longest_timed_out_ns = max_i64(stacks->longest_timed_out_ns, call->dur_ns);
    }
    trace_rows_close(rows);
    ARRAY_SORT(&stacks->calls, compare_calls);
    stacks->is_loaded = !trace_is_interrupted(trace);
}

int64_t wait_stacks_reach_ns(struct wait_stacks *stacks, struct trace *trace) {
    load(stacks, trace);
    return min_i64(stacks->longest_timed_out_ns, TRACE_TIME_LIMIT);
}

bool wait_stacks_fill_in(struct wait_stacks *stacks, struct trace *trace, struct trace_wait *wait,
                         struct trace_wait *rest) {
    if (wait->stack || wait->preempted)
        return false;
    load(stacks, trace);
    struct trace_blocking_call wanted = {.time_ns = wait->time_ns, .thread = wait->thread};
    size_t before = PARTITION_POINT(i, 0, stacks->calls.count,
                                    compare_calls(&stacks->calls.items[i], &wanted) <= 0);
    if (!before)
        return false;
    struct known_call *known = &stacks->calls.items[before - 1];
    const struct trace_blocking_call *call = &known->row;
    if (call->thread != wait->thread || wait->time_ns - call->time_ns >= call->dur_ns)
        return false;
    wait->stack = call->stack;
    wait->complete = call->complete;
    wait->origin = TRACE_WAIT_IN_CALL;
    // A later wait is for something else: a condition variable's mutex, or SIGCONT.
    known->first_wait_ns = min_i64(known->first_wait_ns, wait->time_ns);
    return wait->time_ns == known->first_wait_ns && !wait->woken &&
           wait_split_at_timeout(wait, call->timeout_ns, rest);
}
