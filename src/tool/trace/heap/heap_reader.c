// Merges the replays of all processes in order of time.
#include "trace/heap/heap_decoder.h"

#include "base/binary_heap.h"
#include "base/memory.h"
#include "base/numbers.h"

// A process holds little memory until its first event is due, and after its last.
struct turn {
    int64_t time_ns;
    struct heap_decoder *decoder;
    bool has_event; // false until the decoder has been started
};

struct trace_heap {
    ARRAY(struct heap_decoder *) decoders;
    ARRAY(struct turn) turns; // a binary heap, the earliest first
    bool is_first_used;       // its event has been given out
};

static int compare_turns(const void *first, const void *second) {
    const struct turn *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->decoder->event.process, b->decoder->event.process);
}

struct trace_heap *trace_heap_open(struct trace *trace, uint32_t process) {
    struct trace_heap *heap = memory_zeroed(1, sizeof *heap);
    struct map decoders = {0};
    heap_decoders_gather(trace, process, &decoders);
    MAP_EACH (entry, &decoders) {
        struct heap_decoder *decoder = (void *)(uintptr_t)entry->value;
        ARRAY_PUSH(&heap->decoders, decoder);
        ARRAY_PUSH(&heap->turns,
                   (struct turn){decoder->blocks.items[0]->header.first_ns, decoder, false});
    }
    map_free(&decoders);
    ARRAY_SORT(&heap->turns, compare_turns);
    return heap;
}

static void advance_first(struct trace_heap *heap) {
    struct turn *first = heap->turns.items;
    first->has_event = heap_decoder_next(first->decoder);
    first->time_ns = first->decoder->event.time_ns;
    if (!first->has_event) {
        heap_decoder_release(first->decoder);
        *first = heap->turns.items[--heap->turns.count];
    }
    binary_heap_sift_down(heap->turns.items, heap->turns.count, sizeof *first, compare_turns);
}

const struct trace_heap_event *trace_heap_next(struct trace_heap *heap) {
    if (heap->is_first_used && heap->turns.count)
        advance_first(heap);
    while (heap->turns.count && !heap->turns.items->has_event)
        advance_first(heap);
    heap->is_first_used = true;
    return heap->turns.count ? &heap->turns.items->decoder->event : NULL;
}

void trace_heap_close(struct trace_heap *heap) {
    ARRAY_EACH (turn, &heap->turns)
        heap_decoder_release(turn->decoder);
    ARRAY_EACH (decoder, &heap->decoders)
        free(*decoder);
    ARRAY_FREE(&heap->decoders);
    ARRAY_FREE(&heap->turns);
    free(heap);
}

uint64_t trace_allocation_count(const struct trace *trace) {
    uint64_t count = 0;
    ARRAY_EACH (block, &trace->blocks)
        if (block->header.type == BLOCK_HEAP && !block->damaged)
            count += block->header.count;
    return count;
}
