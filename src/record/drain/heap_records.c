#include "record/drain/heap_records.h"

static uint32_t fixed_pool(struct stream_context *context, uint32_t *id,
                           enum trace_pool_kind kind) {
    uint32_t known = __atomic_load_n(id, __ATOMIC_RELAXED);
    if (known)
        return known;
    known = kind == TRACE_POOL_MMAP ? heap_pool_id(context->writer, kind, "mmap", 0)
                                    : heap_pool_id(context->writer, kind, "malloc",
                                                   context->shared->settings.heap_sample_bytes);
    __atomic_store_n(id, known, __ATOMIC_RELAXED);
    return known;
}

static uint32_t custom_pool(struct stream_context *context, uint32_t wire_id) {
    struct heap_pools *pools = &context->pools;
    pthread_mutex_lock(&pools->lock);
    uint32_t id = (uint32_t)map_get(&pools->by_wire_site, wire_id);
    if (!id) {
        union site_copy copy;
        struct trace_site site;
        bool is_named = site_table_read(&context->sites, wire_id, &copy, &site);
        id =
            heap_pool_id(context->writer, TRACE_POOL_CUSTOM, is_named ? site.name : "(unnamed)", 0);
        map_put(&pools->by_wire_site, wire_id, id);
    }
    pthread_mutex_unlock(&pools->lock);
    return id;
}

static inline void enqueue(struct stream *stream, enum queued_kind kind, uint32_t pool,
                           uint64_t address, uint64_t size, uint32_t stack) {
    struct heap_queue *queue = stream->heap;
    ARRAY_RESERVE(&queue->events, queue->events.count + 1);
    struct queued_event *event = &queue->events.items[queue->events.count++];
    event->ticks = stream->ticks;
    event->address = address;
    event->size = size;
    event->stack = stack;
    event->pool = pool;
    event->kind = kind;
}

static void take_malloc_record(struct stream *stream, const struct record *record) {
    uint32_t pool = fixed_pool(stream->context, &stream->context->pools.malloc, TRACE_POOL_MALLOC);
    const uint64_t *values = record->values;
    if (record->kind == WIRE_MALLOC) {
        enqueue(stream, QUEUED_ALLOCATION, pool, values[0], values[1], record->stack);
    } else if (record->kind != WIRE_REALLOC) {
        enqueue(stream, record->kind == WIRE_FREE ? QUEUED_FREE : QUEUED_MAYBE_FREE, pool,
                values[0], 0, 0);
    } else {
        enqueue(stream, values[1] || !values[2] ? QUEUED_FREED_INDEED : QUEUED_NOT_FREED, pool,
                values[0], 0, 0);
        if (values[1])
            enqueue(stream, QUEUED_ALLOCATION, pool, values[1], values[2], record->stack);
    }
}

void heap_records_take(struct stream *stream, const struct record *record) {
    struct stream_context *context = stream->context;
    if (!stream->heap)
        stream->heap = heaps_add_queue(&context->heaps, stream->task,
                                       stream->identity.image.flags & WIRE_IMAGE_FORKED);
    if (record->kind <= WIRE_REALLOC)
        take_malloc_record(stream, record);
    else if (record->kind <= WIRE_REMAP)
        enqueue(stream, QUEUED_MAP + (record->kind - WIRE_MAP),
                fixed_pool(context, &context->pools.mmap, TRACE_POOL_MMAP), record->values[0],
                record->values[1], record->stack);
    else if (record->kind == WIRE_POOL_ALLOC)
        enqueue(stream, QUEUED_ALLOCATION, custom_pool(context, record->wire_id),
                record->wide_value, record->values[0], record->stack);
    else
        enqueue(stream, QUEUED_FREE, custom_pool(context, record->wire_id), record->wide_value, 0,
                0);
}
