#include "record/etw/sequencer.h"

#include "base/binary_heap.h"
#include "base/memory.h"
#include "base/numbers.h"

enum {
    LONGEST_SILENCE_MS = 2500,
    // An interrupt may come between a record's time stamp and its place in the buffer.
    DISORDER_WITHIN_CPU_MS = 10,
    ARRIVALS_PER_LOOK = 32,
};

struct held_record {
    struct etw_record record;
    uint64_t arrival; // keeps those of one tick in order
    uint8_t payload[];
};

static int by_time(const void *left, const void *right) {
    const struct held_record *one = *(struct held_record *const *)left;
    const struct held_record *other = *(struct held_record *const *)right;
    return one->record.ticks != other->record.ticks
               ? COMPARE(one->record.ticks, other->record.ticks)
               : COMPARE(one->arrival, other->arrival);
}

static void hold(struct etw_sequencer *sequencer, const struct etw_record *record) {
    struct held_record *held = memory_zeroed(1, sizeof *held + record->size);
    held->record = *record;
    held->record.payload = memcpy(held->payload, record->payload, record->size);
    held->arrival = sequencer->arrivals++;
    sequencer->held_bytes += sizeof *held + record->size;
    size_t place = sequencer->heap.count;
    ARRAY_PUSH(&sequencer->heap, held);
    struct held_record **heap = sequencer->heap.items;
    for (; place && by_time(&held, &heap[(place - 1) / 2]) < 0; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = held;
}

static void release_oldest(struct etw_sequencer *sequencer, enum etw_timing timing) {
    struct held_record **heap = sequencer->heap.items, *oldest = heap[0];
    heap[0] = heap[--sequencer->heap.count];
    binary_heap_sift_down(heap, sequencer->heap.count, sizeof *heap, by_time);
    sequencer->held_bytes -= sizeof *oldest + oldest->record.size;
    sequencer->reached_ticks = oldest->record.ticks;
    sequencer->take(sequencer->context, &oldest->record, timing);
    free(oldest);
}

static uint64_t earlier_by(const struct etw_sequencer *sequencer, uint64_t ticks, uint64_t ms) {
    return ticks - min_u64(ticks, sequencer->ticks_per_second * ms / 1000);
}

// No record from before that time is expected any more.
static uint64_t settled_ticks(const struct etw_sequencer *sequencer) {
    uint64_t slowest = UINT64_MAX, newest = 0;
    ARRAY_EACH (ticks, &sequencer->newest_by_cpu) {
        slowest = min_u64(slowest, *ticks);
        newest = max_u64(newest, *ticks);
    }
    return max_u64(earlier_by(sequencer, slowest, DISORDER_WITHIN_CPU_MS),
                   earlier_by(sequencer, newest, LONGEST_SILENCE_MS));
}

void etw_sequencer_add(struct etw_sequencer *sequencer, const struct etw_record *record) {
    ARRAY_EXTEND(&sequencer->newest_by_cpu, max_u64(sequencer->cpu_count, record->cpu + 1u));
    uint64_t *newest = &sequencer->newest_by_cpu.items[record->cpu];
    *newest = max_u64(*newest, record->ticks);
    if (record->ticks < sequencer->reached_ticks) {
        sequencer->take(sequencer->context, record, ETW_LATE);
        return;
    }
    hold(sequencer, record);
    uint64_t settled = sequencer->arrivals % ARRIVALS_PER_LOOK ? 0 : settled_ticks(sequencer);
    while (sequencer->heap.count && sequencer->heap.items[0]->record.ticks < settled)
        release_oldest(sequencer, ETW_IN_TURN);
    while (sequencer->held_bytes > sequencer->most_bytes)
        release_oldest(sequencer, ETW_HURRIED);
}

void etw_sequencer_finish(struct etw_sequencer *sequencer) {
    while (sequencer->heap.count)
        release_oldest(sequencer, ETW_IN_TURN);
    ARRAY_FREE(&sequencer->heap);
    ARRAY_FREE(&sequencer->newest_by_cpu);
}
