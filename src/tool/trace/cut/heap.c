// Replays each process's heap up to the range, and copies the blocks that are live then, and the
// events within it.
#include "trace/cut/cutter.h"

#include "trace/heap/heap_decoder.h"
#include "trace/heap_writer.h"

struct copying {
    struct cutter *cutter;
    struct heap_stream *stream;
    uint64_t lost;
    bool is_resumed; // the stream has the blocks that were live at the start
};

static void copy_event(struct copying *copying, const struct trace_heap_event *event) {
    struct cutter *cutter = copying->cutter;
    const struct trace_allocation *block = event->block;
    if (copying->is_resumed && event->change != HEAP_FREED && block->is_remainder &&
        cut_is_carried(cutter, event->time_ns))
        return;
    if (!trace_filter_has_thread(&cutter->range, block->thread))
        return;
    // Frees are paired by address, which a damaged file has lost.
    if (!block->has_address) {
        copying->lost++;
        return;
    }
    struct heap_event copy = {.time_ns = cut_time(cutter, event->time_ns),
                              .address = block->address,
                              .size = block->size,
                              .thread = cut_id(cutter, TRACE_THREADS, event->thread),
                              .pool = cut_id(cutter, TRACE_POOLS, block->pool),
                              .stack = cut_id(cutter, TRACE_STACKS, block->stack),
                              .is_free = event->change == HEAP_FREED,
                              .is_remainder =
                                  block->is_remainder || block->time_ns < cutter->range.from_ns};
    heap_stream_append(copying->stream, &copy, 1);
    cutter->join->counts.allocations += !copy.is_free && !copy.is_remainder;
}

static void copy_earlier_block(struct copying *copying, uint32_t process,
                               const struct trace_allocation *block) {
    struct cutter *cutter = copying->cutter;
    if (block->time_ns >= cutter->range.from_ns)
        return;
    uint32_t thread = cut_thread_at(cutter, block->thread, block->time_ns);
    copy_event(copying,
               &(struct trace_heap_event){HEAP_ALLOCATED, block->time_ns, process, thread, block});
}

// The decoder is at the first block that was left.
static void copy_scan(struct copying *copying, struct heap_decoder *decoder) {
    heap_stream_add_scan(copying->stream, NULL);
    do {
        const struct trace_allocation *block = decoder->event.block;
        if (block->has_address && block->reach != REACH_NEWER &&
            trace_filter_has_thread(&copying->cutter->range, block->thread))
            heap_stream_set_reach(copying->stream,
                                  cut_id(copying->cutter, TRACE_POOLS, block->pool), block->address,
                                  block->reach);
    } while (heap_decoder_next(decoder));
}

static void copy_process(struct cutter *cutter, struct heap_decoder *decoder) {
    const struct trace_heap_event *event = &decoder->event;
    const struct trace_process *process = trace_process(cutter->trace, event->process);
    if (cutter->range.threads && !*cut_new_id(cutter, TRACE_PROCESSES, event->process))
        return;
    if (process->id &&
        (process->end_ns < cutter->range.from_ns || process->start_ns >= cutter->range.to_ns))
        return;
    bool has_event;
    do
        has_event = heap_decoder_next(decoder) && event->change != HEAP_LEFT;
    while (has_event && event->time_ns < cutter->range.from_ns);

    uint32_t id = cut_id(cutter, TRACE_PROCESSES, event->process);
    struct copying copying = {.cutter = cutter,
                              .stream = map_get_pointer(&cutter->join->heap_streams, id)};
    copying.is_resumed = copying.stream;
    if (!copying.stream)
        copying.stream = heap_stream_open(cutter->writer, id, HEAP_STARTS_UNKNOWN);
    size_t position = 0;
    for (const struct trace_allocation *block;
         (block = live_blocks_drain(&decoder->live, &position));)
        copy_earlier_block(&copying, event->process, block);
    if (has_event && event->change == HEAP_FREED)
        copy_earlier_block(&copying, event->process, event->block);
    for (; has_event && event->time_ns < cutter->range.to_ns;
         has_event = heap_decoder_next(decoder) && event->change != HEAP_LEFT)
        copy_event(&copying, event);
    if (decoder->is_scanned && event->change == HEAP_LEFT && event->block &&
        process->end_ns <= cutter->end_ns)
        copy_scan(&copying, decoder);
    bool goes_on = cutter->goes_on && process->ending == TRACE_STILL_RUNNING;
    map_put(&cutter->join->heap_streams, id, goes_on ? (uintptr_t)copying.stream : 0);
    if (!goes_on)
        heap_stream_close(copying.stream);
    if (copying.lost)
        trace_writer_add(
            cutter->writer, TRACE_LOSSES,
            &(struct trace_loss){cutter->join->counts.dur_ns, 0, copying.lost, LOSS_HEAP_EVENTS});
}

void cut_heap(struct cutter *cutter) {
    struct map decoders = cutter->trace->heap_origins;
    cutter->trace->heap_origins = (struct map){0};
    heap_decoders_gather(cutter->trace, 0, &decoders);
    MAP_EACH (entry, &decoders) {
        struct heap_decoder *decoder = (void *)(uintptr_t)entry->value;
        decoder->trace = cutter->trace;
        copy_process(cutter, decoder);
        heap_decoder_release(decoder);
        free(decoder);
    }
    map_free(&decoders);
    if (cutter->goes_on)
        return;
    // Those of processes that have freed all that they had.
    MAP_EACH (entry, &cutter->join->heap_streams)
        heap_stream_close((void *)(uintptr_t)entry->value);
    map_clear(&cutter->join->heap_streams);
}
