// A thread's side of the relay.
#include "record/drain/relay_queue.h"

#include "base/memory.h"
#include "record/drain/decoder.h"
#include "record/drain/nesting.h"

static struct relay_queue *queue_of(struct stream *stream) {
    if (stream->relayed)
        return stream->relayed;
    struct relay *relay = &stream->context->relay;
    stream->relayed = memory_zeroed(1, sizeof *stream->relayed);
    stream->relayed->runner.task = stream->task;
    stream->relayed->runner.image = stream->identity.image;
    pthread_mutex_lock(&relay->lock);
    ARRAY_PUSH(&relay->queues, stream->relayed);
    pthread_mutex_unlock(&relay->lock);
    return stream->relayed;
}

static void add(struct stream *stream, struct relayed entry) {
    struct relay_queue *queue = queue_of(stream);
    INVARIANT(!queue->is_closed);
    entry.ticks = stream->ticks;
    entry.time_ns = stream->time_ns;
    ARRAY_PUSH(&queue->entries, entry);
}

// Keeps `fiber_depth` equal to what fibers.c will find. False for a step that has no effect.
static bool follow_fiber(struct stream *stream, uint64_t step) {
    if (step >= WIRE_FIBER_END)
        return step == WIRE_FIBER_END;
    bool was_unsure = stream->may_be_in_fiber;
    stream->may_be_in_fiber = false;
    if (was_unsure)
        nesting_abandon_all(stream);
    if (step != WIRE_FIBER_LEAVE) {
        stream->fiber_depth += fiber_step_nests(step, stream->fiber_depth);
    } else if (stream->fiber_depth) {
        stream->fiber_depth--;
    } else {
        stream_count(stream, LOSS_UNMATCHED_ASYNC, !was_unsure && !nesting_may_predate(stream));
        return false;
    }
    return true;
}

void relay_add(struct stream *stream, const struct record *record) {
    if (record->kind == WIRE_FIBER && !follow_fiber(stream, record->values[0]))
        return;
    struct relayed entry = {.kind = record->kind,
                            .wire_id = record->wire_id,
                            .stack = record->stack,
                            .wide_value = record->wide_value,
                            .text = record->length ? string_copy(record->text) : NULL};
    for (uint32_t i = 0; i < wire_shape(record->kind).values; i++)
        entry.values[i] = record->values[i];
    add(stream, entry);
    // The clock may not tick before the zone's end, and a step at that time would lie outside it.
    stream->time_ns += record->kind == WIRE_FLOW;
}

uint32_t relay_add_zones(struct stream *stream, const uint64_t *words, uint32_t count) {
    struct relay_queue *queue = stream->relayed;
    ARRAY_RESERVE(&queue->words, queue->words.count + count);
    uint64_t *copies = queue->words.items + queue->words.count;
    uint32_t taken = 0;
    for (; taken < count; taken++) {
        uint64_t word = copies[taken] = __atomic_load_n(&words[taken], __ATOMIC_ACQUIRE);
        if (wire_tag(word) != WIRE_TAG_BEGIN && wire_tag(word) != WIRE_TAG_END)
            break;
    }
    if (!taken)
        return 0;
    if (!queue->entries.count)
        add(stream, (struct relayed){.kind = RELAYED_ZONES});
    ARRAY_LAST(&queue->entries)->words += taken;
    queue->words.count += taken;
    decoder_advance(stream, copies[taken - 1]);
    return taken;
}

bool relay_take_gap(struct stream *stream, union wire_gap gap) {
    if (!gap.changed_fiber && !stream->fiber_depth)
        return false;
    stream->last_gap = gap;
    if (gap.changed_fiber || gap.begins || gap.ends)
        add(stream, (struct relayed){.kind = RELAYED_GAP, .values = {gap.changed_fiber}});
    if (gap.changed_fiber) {
        nesting_abandon_all(stream);
        stream->fiber_depth = 0;
        stream->may_be_in_fiber = true;
    }
    return true;
}

void relay_close(struct stream *stream, int64_t end_ns) {
    if (!stream->relayed)
        return;
    add(stream, (struct relayed){.kind = RELAYED_THREAD_END, .values = {(uint64_t)end_ns}});
    stream->relayed->is_closed = true;
}
