#include "analysis/path/replay_events.h"

#include "base/numbers.h"
#include "trace/range.h"

// Each moment belongs to one slice.
static void add(struct slice *slice, struct replay_event event) {
    if (event.time_ns >= slice->from_ns && event.time_ns < slice->to_ns)
        bytes_put(&slice->events, &event, sizeof event);
}

static void add_waits(struct slices *slices, struct slice *slice) {
    ARRAY_EACH (wait, &slice->waits) {
        uint32_t index = (uint32_t)(wait - slice->waits.items);
        bool ends_here = wait->end_ns >= slice->from_ns && wait->end_ns < slice->to_ns;
        if (wait->start_ns == wait->end_ns)
            continue;
        struct edge edge =
            ends_here && !wait->is_preempted ? edge_of_wait(slices, slice, wait) : (struct edge){0};
        add(slice,
            (struct replay_event){wait->start_ns, .thread = wait->thread, index, EVENT_WAIT});
        add(slice, (struct replay_event){wait->end_ns, .count = edge.thread != 0, wait->thread,
                                         index, EVENT_RESUME});
        if (edge.thread)
            add(slice, (struct replay_event){max_i64(edge.time_ns, slice->from_ns), wait->object, 0,
                                             edge.thread, index, EVENT_WAKE,
                                             wait_is_for_turn(slices->trace, wait, &edge)});
    }
}

// These depend on another thread whether or not they had to wait for it.
static void add_calls(struct trace *trace, struct slice *slice, const struct trace_filter *range) {
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_BLOCKING_CALLS, range);
    for (const struct trace_blocking_call *call; (call = trace_rows_next(rows));) {
        struct replay_event end = {call->time_ns + call->dur_ns, call->object,
                                   .thread = call->thread};
        end.kind = call->kind == WAIT_FOR_BARRIER ? EVENT_LEAVE
                   : call->kind == WAIT_FOR_CHILD ? EVENT_REAP
                                                  : EVENT_JOIN;
        if (end.kind != EVENT_JOIN || call->kind == WAIT_FOR_THREAD)
            add(slice, end);
        if (call->kind == WAIT_FOR_BARRIER)
            add(slice, (struct replay_event){call->time_ns, call->object, .thread = call->thread,
                                             .kind = EVENT_ARRIVE});
    }
    trace_rows_close(rows);
    rows = trace_rows_open_touching(trace, TRACE_IO_CALLS, range);
    for (const struct trace_io_call *call; (call = trace_rows_next(rows));) {
        bool is_read = call->operation == IO_READ;
        // One read takes all that was added to an eventfd.
        uint64_t bytes = is_read && call->kind == WAIT_FOR_EVENT ? UINT64_MAX : call->bytes;
        if (call->channel && call->bytes)
            add(slice, (struct replay_event){call->time_ns + (is_read ? call->dur_ns : 0),
                                             call->channel, bytes, call->thread,
                                             .kind = is_read ? EVENT_READ : EVENT_WRITE});
    }
    trace_rows_close(rows);
}

static void add_lifetimes(struct slices *slices, struct slice *slice) {
    const struct lifetimes *lifetimes = &slices->lifetimes;
    const struct task_end *ends = lifetimes->ends.items;
    for (size_t i =
             PARTITION_POINT(at, 0, lifetimes->ends.count, ends[at].time_ns < slice->from_ns);
         i < lifetimes->ends.count && ends[i].time_ns < slice->to_ns; i++)
        add(slice, (struct replay_event){ends[i].time_ns, .count = ends[i].ends_process,
                                         ends[i].thread, .kind = EVENT_EXIT});
    for (uint32_t id = 1; id <= trace_last_id(slices->trace, TRACE_THREADS); id++) {
        int64_t start_ns = trace_thread(slices->trace, id)->start_ns;
        struct edge edge = start_ns >= slice->from_ns && start_ns < slice->to_ns
                               ? edge_of_start(slices, slice, id)
                               : (struct edge){0};
        if (edge.thread)
            add(slice, (struct replay_event){max_i64(edge.time_ns, slice->from_ns),
                                             .thread = edge.thread, id, EVENT_SPAWN});
    }
}

static int compare_events(const void *first, const void *second) {
    const struct replay_event *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
           : a->kind != b->kind     ? COMPARE(a->kind, b->kind)
                                    : COMPARE(a->index, b->index);
}

static void find_events(struct slices *slices, struct slice *slice) {
    slice->has_events = true;
    slice->events.count = 0;
    add_waits(slices, slice);
    add_calls(slices->trace, slice,
              &(struct trace_filter){.from_ns = slice->from_ns - 1, .to_ns = slice->to_ns});
    add_lifetimes(slices, slice);
    for (uint32_t i = 0; i < slice->samples.count; i++)
        add(slice,
            (struct replay_event){slice->samples.items[i].start_ns,
                                  .thread = slice->samples.items[i].thread, i, EVENT_SAMPLE});
    for (uint32_t i = 0; i < slice->zones.count; i++)
        add(slice, (struct replay_event){slice->zones.items[i].start_ns,
                                         .thread = slice->zones.items[i].thread, i, EVENT_ZONE});
    if (slice->events.count)
        qsort(slice->events.items, slice->events.count / sizeof(struct replay_event),
              sizeof(struct replay_event), compare_events);
}

const struct replay_event *replay_events_of(struct slices *slices, struct slice *slice,
                                            size_t *count) {
    if (!slice->has_events)
        find_events(slices, slice);
    *count = slice->events.count / sizeof(struct replay_event);
    return (const void *)slice->events.items;
}
