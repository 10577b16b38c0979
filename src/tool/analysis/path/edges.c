#include "analysis/path/edges.h"

#include "analysis/waits/wait_kinds.h"
#include "base/numbers.h"
#include "trace/labels.h"
#include "trace/wait_objects.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    // A wake is stamped before it takes effect, and may overtake the wait that it ends.
    OVERTAKING_NS = 50000,
    // How long before the end of a wait a thing may lie that only might have ended it.
    PROMPT_NS = 2000000,
    SOON_NS = 10000000,
    LONGEST_TEARDOWN_NS = 100000000,
    MOST_CANDIDATES = 256,
};

// A thread that is waiting wakes nobody, so it did that earlier. False if that is too early.
static bool settle(const struct slice *slice, const struct slice_wait *wait, struct edge *edge) {
    for (const struct slice_wait *own = slice_wait_before(slice, edge->thread, edge->time_ns);
         own && own->end_ns >= edge->time_ns && (own->end_ns > edge->time_ns || own->is_call) &&
         edge->time_ns >= wait->start_ns - 4 * OVERTAKING_NS;
         own = slice_wait_before(slice, edge->thread, edge->time_ns))
        edge->time_ns = own->start_ns;
    return edge->time_ns >= wait->start_ns - 4 * OVERTAKING_NS;
}

static bool share_host(const struct trace *trace, uint32_t thread, uint32_t other) {
    return trace_last_id(trace, TRACE_HOSTS) < 2 ||
           trace_host_of(trace, thread) == trace_host_of(trace, other);
}

// Data wakes its only reader at once. Anything else may have gone to another waiter, or not have
// sufficed, so there the last wake counts.
static struct edge edge_by_wakes(const struct trace *trace, const struct slice *slice,
                                 const struct slice_wait *wait, uint64_t object) {
    bool takes_first = wait->kind == WAIT_FOR_BARRIER ||
                       (object_class(object) == OBJECT_DATA && wait->kind != WAIT_FOR_FILE_LOCK &&
                        map_get(&slice->waiters, object) != SEVERAL_WAITERS);
    const struct slice_wake *wakes = slice->wakes.items;
    size_t end = PARTITION_POINT(i, 0, slice->wakes.count,
                                 wakes[i].object != object ? wakes[i].object < object
                                                           : wakes[i].start_ns <= wait->end_ns);
    struct edge found = {0}, closing = {0};
    for (size_t i = end; object && i-- && wakes[i].object == object && end - i < MOST_CANDIDATES;) {
        const struct slice_wake *wake = &wakes[i];
        if (!share_host(trace, wait->thread, wake->thread) &&
            !(wait->kind == WAIT_FOR_SOCKET &&
              object_crosses_hosts(object, trace_site(trace, wait->target)->name)))
            continue;
        // The thread may have had that one's data already, unless this wait ended soon after it.
        bool is_early = wake->start_ns < wait->start_ns;
        if (wake->end_ns < wait->start_ns - OVERTAKING_NS || (is_early && found.thread))
            break;
        struct edge edge = {is_early ? min_i64(wake->end_ns, wait->end_ns) : wake->start_ns,
                            wake->thread, true, wake->role == WAKE_RELEASES, false};
        if (wake->thread == wait->thread || !settle(slice, wait, &edge) ||
            (is_early && wait->end_ns - wake->end_ns > PROMPT_NS))
            continue;
        if (wake->role != WAKE_CLOSES)
            found = edge;
        else if (!closing.thread && wait->end_ns - edge.time_ns < SOON_NS)
            closing = edge;
        if (found.thread && !takes_first)
            break;
    }
    return found.thread ? found : closing;
}

static bool is_child_of(const struct slices *slices, uint32_t process, uint32_t parent) {
    const struct lifetimes *lifetimes = &slices->lifetimes;
    uint32_t forker = lifetimes_forker(lifetimes, process);
    return forker &&
           lifetimes->processes[forker].first_image == lifetimes->processes[parent].first_image;
}

// Without a hook's word, only the end of a child or a sibling thread just before will do.
static bool could_end(const struct slices *slices, const struct slice_wait *wait,
                      const struct task_end *end) {
    const struct trace_thread *thread = trace_thread(slices->trace, end->thread);
    const struct trace_process *process = trace_process(slices->trace, thread->process);
    uint32_t own = trace_thread(slices->trace, wait->thread)->process;
    int64_t gap_ns = wait->end_ns - end->time_ns;
    if (wait->is_call && gap_ns < 0 && gap_ns > -PROMPT_NS)
        gap_ns = 0;
    bool is_exec = slices->lifetimes.processes[thread->process].next_image;
    bool is_exit = end->ends_process && !is_exec && thread->process != own;
    if (object_class(wait->object) == OBJECT_END)
        return object_id(wait->object) ==
                   (wait->kind == WAIT_FOR_CHILD ? process->pid : thread->tid) &&
               (is_exit || wait->kind != WAIT_FOR_CHILD);
    bool is_child = end->ends_process && is_child_of(slices, thread->process, own);
    bool is_soon =
        gap_ns >= 0 &&
        gap_ns < max_i64(PROMPT_NS, min_i64(SOON_NS, (wait->end_ns - wait->start_ns) / 4));
    if (end->time_ns < wait->start_ns || thread->start_ns > wait->end_ns)
        return false;
    switch (wait->kind) {
    case WAIT_FOR_CHILD:
        return is_exit && is_child && gap_ns >= 0;
    case WAIT_FOR_THREAD:
        return thread->process == own && gap_ns >= 0;
    case WAIT_FOR_SIGNAL:
        return is_exit && is_child && gap_ns >= 0;
    case WAIT_FOR_PIPE:
        return is_exit && is_soon;
    case WAIT_FOR_SOCKET: // a Unix socket's id is its inode
        return is_exit && is_child && is_soon && object_id(wait->object) <= UINT32_MAX;
    case WAIT_FOR_UNKNOWN:
        // The hooks would have seen a wait for a child or a thread.
        if (slices->has_hooks && !is_exec)
            return false;
        // After vfork the parent waits for the exec, which is reported a little late.
        return is_exec ? is_child && gap_ns < SOON_NS &&
                             llabs(process->start_ns - wait->start_ns) < PROMPT_NS
                       : (is_exit && is_child && is_soon) ||
                             (thread->process == own && gap_ns >= 0 && gap_ns < PROMPT_NS / 4);
    default:
        return false;
    }
}

// Without the kernel's records, an end may be noticed later than the waiter notices it.
static struct edge edge_by_end(const struct slices *slices, const struct slice_wait *wait) {
    const struct task_end *ends = slices->lifetimes.ends.items;
    int64_t latest_ns = wait->end_ns + (wait->is_call ? LONGEST_TEARDOWN_NS : PROMPT_NS);
    size_t end = PARTITION_POINT(i, 0, slices->lifetimes.ends.count, ends[i].time_ns <= latest_ns);
    int64_t earliest_ns = object_class(wait->object) == OBJECT_END
                              ? wait->start_ns - LONGEST_TEARDOWN_NS
                              : max_i64(wait->start_ns, wait->end_ns - LONGEST_TEARDOWN_NS);
    for (size_t i = end; i-- && ends[i].time_ns >= earliest_ns && end - i < MOST_CANDIDATES;)
        if (ends[i].thread != wait->thread &&
            share_host(slices->trace, ends[i].thread, wait->thread) &&
            could_end(slices, wait, &ends[i]))
            return (struct edge){min_i64(ends[i].time_ns, wait->end_ns), ends[i].thread, true,
                                 .is_exit = ends[i].ends_process};
    return (struct edge){0};
}

struct edge edge_of_wait(struct slices *slices, const struct slice *slice,
                         const struct slice_wait *wait) {
    if (!wait->has_ended || slices_lack_switches(slices, wait->start_ns, wait->end_ns))
        return (struct edge){0};
    struct edge edge = edge_by_wakes(slices->trace, slice, wait, wait->object);
    struct edge other = edge_by_wakes(slices->trace, slice, wait, wait->also);
    // A condition's signal comes first, and its mutex may then need a wait of its own.
    if (other.thread &&
        (!edge.thread || (wait->is_call && other.time_ns > edge.time_ns + PROMPT_NS)))
        edge = other;
    if (wait->waker && wait->waker != wait->thread) {
        edge = (struct edge){wait->end_ns, wait->waker,
                             .is_release = edge.thread == wait->waker && edge.is_release};
        return settle(slice, wait, &edge) ? edge : (struct edge){0};
    }
    if (slices_lack_calls(slices, wait->start_ns, wait->end_ns))
        return (struct edge){0};
    if (edge.thread)
        return edge;
    edge = edge_by_end(slices, wait);
    if (edge.thread && edge.time_ns > wait->start_ns)
        settle(slice, wait, &edge);
    return edge;
}

struct edge edge_of_start(const struct slices *slices, const struct slice *slice, uint32_t id) {
    const struct trace_thread *thread = trace_thread(slices->trace, id);
    const struct trace_process *process = trace_process(slices->trace, thread->process);
    struct edge edge = {thread->start_ns, lifetimes_before_exec(&slices->lifetimes, id),
                        .is_inferred = false};
    size_t first = SLICE_FIND(&slice->waits, id, thread->start_ns);
    if (!edge.thread && first < slice->waits.count && slice->waits.items[first].thread == id &&
        slice->waits.items[first].is_preempted)
        edge.thread = slice->waits.items[first].waker;
    if (edge.thread)
        return edge;
    uint32_t maker = thread->tid == process->pid ? process->parent : process->id;
    uint64_t object = object_of(OBJECT_START, trace_process(slices->trace, maker)->pid);
    const struct slice_wake *wakes = slice->wakes.items;
    size_t end = PARTITION_POINT(i, 0, slice->wakes.count,
                                 wakes[i].object != object ? wakes[i].object < object
                                                           : wakes[i].start_ns <= thread->start_ns);
    const struct process_life *life = &slices->lifetimes.processes[maker];
    if (end && wakes[end - 1].object == object && wakes[end - 1].thread != id &&
        share_host(slices->trace, wakes[end - 1].thread, id) &&
        thread->start_ns - wakes[end - 1].start_ns < SLICE_MARGIN_NS)
        return (struct edge){wakes[end - 1].start_ns, wakes[end - 1].thread, .is_inferred = true};
    if (maker && maker != process->id && life->thread_count == 1)
        edge = (struct edge){thread->start_ns, life->last_thread, .is_inferred = true};
    const struct slice_wait *own = slice_wait_before(slice, edge.thread, edge.time_ns);
    if (own && own->end_ns > edge.time_ns && edge.time_ns - own->start_ns < SLICE_MARGIN_NS)
        edge.time_ns = own->start_ns;
    return edge;
}

bool wait_is_for_lock(struct trace *trace, const struct slice_wait *wait, const struct edge *edge) {
    return wait->kind == WAIT_FOR_MUTEX || wait->kind == WAIT_FOR_FILE_LOCK ||
           (edge->is_release && wait->kind != WAIT_FOR_CONDITION) ||
           (wait->stack && wait_meaning_of(trace, wait->stack)->is_lock);
}

bool wait_is_for_turn(struct trace *trace, const struct slice_wait *wait, const struct edge *edge) {
    return edge->is_release || wait->kind == WAIT_FOR_FILE || wait->kind == WAIT_FOR_PAGE ||
           wait->kind == WAIT_FOR_TIME || wait_is_for_lock(trace, wait, edge);
}

const char *target_of_wait(struct slices *slices, const struct slice_wait *wait) {
    const char *name = trace_site(slices->trace, wait->target)->name;
    const char *kind = wait_meaning_of(slices->trace, wait->stack)->lock_kind;
    if (kind || *name)
        return kind ? kind : name;
    if (!wait->object || object_class(wait->object) != OBJECT_MEMORY)
        return NULL;
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, object_address(wait->object));
    return interner_keep(&slices->names, address);
}
