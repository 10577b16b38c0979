#include "record/drain/losses.h"

#include "trace/heap_writer.h"

#include <string.h>

// docs/guarantees.md explains each.
static const char *const names[LOSS_KINDS] = {
    [WIRE_DROPPED_ZONES] = "zones",
    [WIRE_DROPPED_ANNOTATIONS] = "zone annotations",
    [WIRE_DROPPED_FRAMES] = "frame marks",
    [WIRE_DROPPED_COUNTERS] = "counter values",
    [WIRE_DROPPED_MESSAGES] = "messages",
    [WIRE_DROPPED_TASK_EVENTS] = "thread and process details",
    [WIRE_CUT_TEXTS] = "truncated texts",
    [WIRE_DROPPED_HEAP_EVENTS] = LOSS_HEAP_EVENTS,
    [WIRE_DROPPED_CALLS] = "calls",
    [WIRE_DROPPED_CALL_DETAILS] = "returns and stacks of calls",
    [WIRE_DROPPED_LOCK_EVENTS] = "lock events",
    [WIRE_DROPPED_BLOCKING_CALLS] = "wait stacks",
    [WIRE_DROPPED_SAMPLES] = "samples",
    [WIRE_DROPPED_ASYNC_EVENTS] = "fiber, span and flow events",
    [LOSS_UNMATCHED_ASYNC] = "unmatched fiber and span events",
    [LOSS_END_TIMES] = "zone end times",
    [LOSS_UNMATCHED_ENDS] = "unmatched ends",
    [LOSS_SKIPPED_ENDS] = "skipped ends",
    [LOSS_TOO_DEEP] = "zones nested too deep",
    [LOSS_STRAY_ANNOTATIONS] = "annotations outside a zone",
    [LOSS_CLOCK_STEPS] = "clock steps",
    [LOSS_OVERWRITTEN] = "overwritten buffers",
};

void losses_add(struct losses *losses, unsigned kind, uint64_t count, int64_t time_ns) {
    if (!count)
        return;
    if (!losses->any)
        losses->first_ns = time_ns;
    losses->any = true;
    losses->counts[kind] += count;
}

void losses_take_drops(struct losses *losses, const uint32_t *dropped, unsigned first, bool trusted,
                       int64_t time_ns) {
    uint32_t added[WIRE_DROP_KINDS];
    bool is_garbled = false;
    for (unsigned kind = first; kind < first + WIRE_DROP_GROUP; kind++) {
        uint32_t count = __atomic_load_n(&dropped[kind - first], __ATOMIC_RELAXED);
        added[kind] = count - losses->drops_seen[kind];
        losses->drops_seen[kind] = count;
        is_garbled |= added[kind] && !names[kind];
    }
    losses_add(losses, LOSS_OVERWRITTEN, is_garbled && trusted, time_ns);
    for (unsigned kind = first; trusted && !is_garbled && kind < first + WIRE_DROP_GROUP; kind++)
        losses_add(losses, kind, added[kind], time_ns);
}

void losses_write(struct losses *losses, struct trace_writer *writer, uint32_t thread) {
    for (unsigned kind = 0; losses->any && kind < LOSS_KINDS; kind++)
        if (losses->counts[kind])
            trace_writer_add(
                writer, TRACE_LOSSES,
                &(struct trace_loss){losses->first_ns, thread, losses->counts[kind], names[kind]});
    memset(losses->counts, 0, sizeof losses->counts);
    losses->any = false;
}
