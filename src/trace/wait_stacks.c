#include "trace/wait_stacks.h"

#include "base/numbers.h"

static int compare_calls(const void *first, const void *second) {
    const struct trace_blocking_call *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

static void load(struct wait_stacks *stacks, struct trace *trace) {
    stacks->calls.count = 0;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_BLOCKING_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_blocking_call *call; (call = trace_rows_next(rows));)
        ARRAY_PUSH(&stacks->calls, *call);
    trace_rows_close(rows);
    ARRAY_SORT(&stacks->calls, compare_calls);
    stacks->is_loaded = !trace_is_interrupted(trace);
}

void wait_stacks_fill_in(struct wait_stacks *stacks, struct trace *trace, struct trace_wait *wait) {
    if (wait->stack || wait->preempted)
        return;
    if (!stacks->is_loaded)
        load(stacks, trace);
    struct trace_blocking_call wanted = {.time_ns = wait->time_ns, .thread = wait->thread};
    size_t before = 0;
    for (size_t step = stacks->calls.count; step; step /= 2)
        while (before + step <= stacks->calls.count &&
               compare_calls(&stacks->calls.items[before + step - 1], &wanted) <= 0)
            before += step;
    const struct trace_blocking_call *call = before ? &stacks->calls.items[before - 1] : NULL;
    if (!call || call->thread != wait->thread || wait->time_ns - call->time_ns >= call->dur_ns)
        return;
    wait->stack = call->stack;
    wait->complete = call->complete;
    wait->origin = TRACE_WAIT_IN_CALL;
}
