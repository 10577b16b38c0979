#include "record/drain/heaps.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/drain/heap_scan.h"

enum { BATCH_EVENTS = 512, IDLE_QUEUE_EVENTS = 256, PREFETCH_EVENTS = 32 };
enum { EVENTS_WORTH_A_THREAD = 8 << 10 };

struct process_heap {
    struct heaps *owner;
    uint32_t process;
    struct heap_stream *stream;
    ARRAY(struct heap_queue *) queues;
    struct map reallocating; // the thread, by the old address
    struct map mappings;     // those that were recorded, by their start
    struct heap_scan scan;
    bool had_ended; // at the last merge, so that all its threads have been read by now
};

struct merge {
    struct heaps *heaps;
    struct process_heap *heap;
    size_t count;
    struct heap_event batch[BATCH_EVENTS];
};

struct heap_queue *heaps_add_queue(struct heaps *heaps, struct task_binding task,
                                   enum heap_start start) {
    struct heap_queue *queue = memory_zeroed(1, sizeof *queue);
    queue->thread = task.thread;
    pthread_mutex_lock(&heaps->lock);
    struct process_heap *heap = map_get_pointer(&heaps->by_process, task.process);
    if (!heap) {
        heap = memory_zeroed(1, sizeof *heap);
        heap->owner = heaps;
        heap->process = task.process;
        heap->stream = heap_stream_open(heaps->writer, task.process, start);
        map_put(&heaps->by_process, task.process, (uintptr_t)heap);
        ARRAY_PUSH(&heaps->all, heap);
    }
    ARRAY_PUSH(&heap->queues, queue);
    pthread_mutex_unlock(&heaps->lock);
    return queue;
}

static struct scanned_heap scanned(const struct heaps *heaps, const struct process_heap *heap) {
    return (struct scanned_heap){heaps->tasks, heap->process, heap->stream, &heap->reallocating};
}

static void write_batch(struct merge *merge) {
    heap_stream_append(merge->heap->stream, merge->batch, merge->count);
    merge->count = 0;
}

static inline void emit(struct merge *merge, const struct queued_event *event, uint32_t thread,
                        bool is_free) {
    struct heap_event *out = &merge->batch[merge->count];
    out->time_ns = event->time_ns;
    out->address = event->address;
    out->size = event->size;
    out->thread = thread;
    out->pool = event->pool;
    out->stack = event->stack;
    out->is_free = is_free;
    out->is_remainder = false;
    if (++merge->count == BATCH_EVENTS)
        write_batch(merge);
}

static void take_mapping(struct merge *merge, struct heap_queue *queue, struct queued_event event) {
    uint64_t page = host_page_bytes();
    event.size = (event.size + page - 1) / page * page;
    // The kernel refuses those, and an unmap is recorded before it is asked.
    bool is_valid = event.size && event.address % page == 0;
    if (event.kind == QUEUED_UNMAP)
        queue->unmapped_known = is_valid && map_remove(&merge->heap->mappings, event.address);
    else if (event.kind == QUEUED_REMAP && !queue->unmapped_known)
        return;
    else
        map_put(&merge->heap->mappings, event.address, 1);
    if (is_valid)
        emit(merge, &event, queue->thread, event.kind == QUEUED_UNMAP);
}

static inline void take(struct merge *merge, struct heap_queue *queue,
                        const struct queued_event *event) {
    struct map *reallocating = &merge->heap->reallocating;
    uint64_t key = event->address ^ (uint64_t)event->pool << 56;
    if (event->kind <= QUEUED_FREE) {
        // The address is handed out again, so the realloc that is under way has freed it.
        uint64_t thread = reallocating->count && event->kind == QUEUED_ALLOCATION
                              ? map_remove(reallocating, key)
                              : 0;
        if (thread)
            emit(merge, event, (uint32_t)thread, true);
        emit(merge, event, queue->thread, event->kind == QUEUED_FREE);
    } else if (event->kind == QUEUED_MAYBE_FREE) {
        map_put(reallocating, key, queue->thread);
    } else if (event->kind >= QUEUED_MAP) {
        take_mapping(merge, queue, *event);
    } else if (event->kind == QUEUED_RESET) {
        write_batch(merge);
        heap_stream_free_all(merge->heap->stream, event->pool, queue->thread, event->time_ns);
    } else if (event->kind == QUEUED_EXIT) {
        heap_scan_start(&merge->heap->scan, scanned(merge->heaps, merge->heap), &queue->exit);
    } else if (map_get(reallocating, key) == queue->thread) {
        map_remove(reallocating, key);
        if (event->kind == QUEUED_FREED_INDEED)
            emit(merge, event, queue->thread, true);
    }
}

static uint64_t next_ticks(const struct heap_queue *queue) {
    return queue->taken < queue->events.count ? queue->events.items[queue->taken].ticks
                                              : UINT64_MAX;
}

// Of a binary heap with the earliest queue first.
static void sift_down(struct heap_queue **queues, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && next_ticks(queues[child + 1]) < next_ticks(queues[child]);
        if (next_ticks(queues[at]) <= next_ticks(queues[child]))
            break;
        struct heap_queue *moved = queues[at];
        queues[at] = queues[child];
        queues[child] = moved;
    }
}

static void merge_queues(struct merge *merge, uint64_t until) {
    struct heap_queue **queues = merge->heap->queues.items;
    size_t count = merge->heap->queues.count;
    for (size_t at = count / 2; at--;)
        sift_down(queues, count, at);
    while (count && next_ticks(queues[0]) < until) {
        uint64_t limit = until - 1;
        for (size_t child = 1; child <= 2 && child < count; child++)
            limit = min_u64(limit, next_ticks(queues[child]));
        for (struct heap_queue *queue = queues[0]; next_ticks(queue) <= limit; queue->taken++) {
            const struct queued_event *event = &queue->events.items[queue->taken];
            __builtin_prefetch(event + PREFETCH_EVENTS);
            take(merge, queue, event);
        }
        sift_down(queues, count, 0);
    }
    write_batch(merge);
}

// True if any events are left.
static bool tidy_queues(struct process_heap *heap) {
    bool has_events = false;
    size_t kept = 0;
    ARRAY_EACH (entry, &heap->queues) {
        struct heap_queue *queue = *entry;
        bool was_idle = !queue->taken;
        ARRAY_REMOVE_FIRST(&queue->events, queue->taken);
        queue->taken = 0;
        has_events |= queue->events.count != 0;
        if (!queue->events.count &&
            (queue->is_closed || (was_idle && queue->events.capacity > IDLE_QUEUE_EVENTS)))
            ARRAY_FREE(&queue->events);
        if (queue->is_closed && !queue->events.count)
            free(queue);
        else
            heap->queues.items[kept++] = queue;
    }
    heap->queues.count = kept;
    return has_events;
}

static void close_heap(struct heaps *heaps, struct process_heap *heap) {
    heap_scan_finish(&heap->scan, scanned(heaps, heap));
    heap_stream_close(heap->stream);
    map_remove(&heaps->by_process, heap->process);
    map_free(&heap->reallocating);
    map_free(&heap->mappings);
    ARRAY_FREE(&heap->queues);
    free(heap);
}

static void merge_heap(void *item) {
    struct merge merge;
    merge.heap = item;
    merge.heaps = merge.heap->owner;
    merge.count = 0;
    merge_queues(&merge, merge.heaps->until_ticks);
}

// Those beside the thread that merges the busiest process.
static size_t helpers_worth_having(const struct heaps *heaps) {
    size_t all = 0, most = 0;
    ARRAY_EACH (heap, &heaps->all) {
        size_t events = 0;
        ARRAY_EACH (queue, &(*heap)->queues)
            events += (*queue)->events.count;
        all += events;
        most = max_u64(most, events);
    }
    return (all - most) / EVENTS_WORTH_A_THREAD;
}

bool heaps_merge(struct heaps *heaps, uint64_t ticks) {
    heaps->until_ticks = ticks;
    workers_run(heaps->workers, helpers_worth_having(heaps), merge_heap, (void **)heaps->all.items,
                heaps->all.count);
    bool has_events = false;
    size_t kept = 0;
    ARRAY_EACH (heap, &heaps->all) {
        heap_scan_advance(&(*heap)->scan, scanned(heaps, *heap));
        has_events |= tidy_queues(*heap);
        if (!(*heap)->queues.count && (*heap)->had_ended && !(*heap)->scan.running) {
            close_heap(heaps, *heap);
            continue;
        }
        (*heap)->had_ended = images_has_ended(heaps->tasks, (*heap)->process);
        heaps->all.items[kept++] = *heap;
    }
    heaps->all.count = kept;
    return has_events;
}

bool heaps_footprint(const struct heaps *heaps, uint32_t process,
                     struct heap_footprint *footprint) {
    const struct process_heap *heap = map_get_pointer(&heaps->by_process, process);
    if (heap)
        *footprint = heap_stream_footprint(heap->stream);
    return heap;
}

void heaps_flush(struct heaps *heaps) {
    ARRAY_EACH (heap, &heaps->all)
        heap_stream_flush((*heap)->stream);
}

void heaps_finish(struct heaps *heaps) {
    heaps_merge(heaps, UINT64_MAX);
    ARRAY_EACH (heap, &heaps->all)
        close_heap(heaps, *heap);
    ARRAY_FREE(&heaps->all);
    map_free(&heaps->by_process);
}
