#include "record/drain/heap_records.h"

#include "base/numbers.h"
#include "record/drain/stamped.h"
#include "record/tasks/task_facts.h"

static uint32_t fixed_pool(struct stream_context *context, uint32_t *id,
                           enum trace_pool_kind kind) {
    uint32_t known = __atomic_load_n(id, __ATOMIC_RELAXED);
    if (known)
        return known;
    known = kind == TRACE_POOL_MMAP
                ? heap_pool_id(context->writer, kind, task_conventions.mapping_function, 0)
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
    event->time_ns = stream->time_ns;
    event->address = address;
    event->size = size;
    event->stack = stack;
    event->pool = pool;
    event->kind = kind;
}

// `values` are the old address, the new one and the size.
static inline void enqueue_move(struct stream *stream, uint32_t pool, const uint64_t *values,
                                uint32_t stack) {
    enqueue(stream, values[1] || !values[2] ? QUEUED_FREED_INDEED : QUEUED_NOT_FREED, pool,
            values[0], 0, 0);
    if (values[1])
        enqueue(stream, QUEUED_ALLOCATION, pool, values[1], values[2], stack);
}

static void take_malloc_record(struct stream *stream, const struct record *record) {
    uint32_t pool = fixed_pool(stream->context, &stream->context->pools.malloc, TRACE_POOL_MALLOC);
    const uint64_t *values = record->values;
    if (record->kind == WIRE_MALLOC)
        enqueue(stream, QUEUED_ALLOCATION, pool, values[0], values[1], record->stack);
    else if (record->kind == WIRE_REALLOC)
        enqueue_move(stream, pool, values, record->stack);
    else
        enqueue(stream, record->kind == WIRE_FREE ? QUEUED_FREE : QUEUED_MAYBE_FREE, pool,
                values[0], 0, 0);
}

static void take_exit(struct stream *stream, uint64_t state) {
    images_note_pause(stream->context->tasks, stream->task.process, stream->time_ns, !state);
    if (!state)
        return;
    const struct wire_image *image = &stream->identity.image;
    const struct shared *shared = stream->context->shared;
    stream->heap->exit =
        (struct leak_scan_request){.memory = shared->memory,
                                   .password = shared->settings.password,
                                   .answer = &stream->slot->waiting,
                                   .task = {image->outer_pid, (uint32_t)stream->identity.tid},
                                   .has_inner_tid = image->flags & WIRE_IMAGE_OWN_NAMESPACE,
                                   .state = state};
    enqueue(stream, QUEUED_EXIT, 0, 0, 0, 0);
}

static enum heap_start start_of(const struct wire_image *image) {
    return image->flags & (WIRE_IMAGE_ATTACHED | WIRE_IMAGE_ONLY_HOOKS) ? HEAP_STARTS_UNKNOWN
           : image->flags & WIRE_IMAGE_FORKED                           ? HEAP_STARTS_INHERITED
                                                                        : HEAP_STARTS_EMPTY;
}

void heap_records_take(struct stream *stream, const struct record *record) {
    struct stream_context *context = stream->context;
    if (!stream->heap)
        stream->heap =
            heaps_add_queue(&context->heaps, stream->task, start_of(&stream->identity.image));
    if (record->kind <= WIRE_REALLOC)
        take_malloc_record(stream, record);
    else if (record->kind <= WIRE_REMAP)
        enqueue(stream, QUEUED_MAP + (record->kind - WIRE_MAP),
                fixed_pool(context, &context->pools.mmap, TRACE_POOL_MMAP), record->values[0],
                record->values[1], record->stack);
    else if (record->kind == WIRE_EXIT)
        take_exit(stream, record->values[0]);
    else if (record->kind == WIRE_POOL_RESET)
        enqueue(stream, QUEUED_RESET, custom_pool(context, record->wire_id), 0, 0, 0);
    else if (record->kind == WIRE_POOL_ALLOC)
        enqueue(stream, QUEUED_ALLOCATION, custom_pool(context, record->wire_id),
                record->wide_value, record->values[0], record->stack);
    else
        enqueue(stream, QUEUED_FREE, custom_pool(context, record->wire_id), record->wide_value, 0,
                0);
}

static inline bool take_field(const uint64_t *word, uint64_t *value) {
    uint64_t field = __atomic_load_n(word, __ATOMIC_ACQUIRE);
    *value = wire_field_value(field);
    return wire_is_field(field);
}

static inline void move_to(struct stream *stream, uint64_t ticks) {
    stream->ticks = ticks;
    stream->time_ns = max_i64(stream->time_ns, clock_ns_at(stream->context->clock, ticks));
}

// False unless the word is the label of a known stack, and no more.
static inline bool take_stack(const struct stream *stream, const uint64_t *word, uint32_t *stack) {
    uint64_t label;
    if (!take_field(word, &label) || label >= stream->stacks.entries.count)
        return false;
    *stack = stream->stacks.entries.items[label];
    return true;
}

uint32_t plain_blocks_read(struct stream *stream, const uint64_t *words, uint32_t count) {
    enum { FREE_FIELDS = 1, MALLOC_FIELDS = 3, REALLOC_FIELDS = 4, PREFETCH_WORDS = 128 };
    uint32_t pool = __atomic_load_n(&stream->context->pools.malloc, __ATOMIC_RELAXED), at = 0,
             stack;
    if (!stream->heap || !pool)
        return 0;
    while (at + REALLOC_FIELDS < count) {
        __builtin_prefetch(words + at + PREFETCH_WORDS);
        uint64_t head = __atomic_load_n(&words[at], __ATOMIC_ACQUIRE), values[3];
        uint64_t ticks = stream->ticks + ticks_since(stream->ticks, head);
        if (ticks > stream->latest_ticks || !take_field(&words[at + 1], &values[0]))
            break;
        uint32_t timeless = wire_timeless(head);
        bool is_free = timeless == wire_head(WIRE_FREE, FREE_FIELDS);
        if (is_free || timeless == wire_head(WIRE_REALLOC_BEGIN, FREE_FIELDS)) {
            move_to(stream, ticks);
            enqueue(stream, is_free ? QUEUED_FREE : QUEUED_MAYBE_FREE, pool, values[0], 0, 0);
            at += 1 + FREE_FIELDS;
        } else if (timeless == wire_head(WIRE_MALLOC, MALLOC_FIELDS) &&
                   take_field(&words[at + 2], &values[1]) &&
                   take_stack(stream, &words[at + 3], &stack)) {
            move_to(stream, ticks);
            enqueue(stream, QUEUED_ALLOCATION, pool, values[0], values[1], stack);
            at += 1 + MALLOC_FIELDS;
        } else if (timeless == wire_head(WIRE_REALLOC, REALLOC_FIELDS) &&
                   take_field(&words[at + 2], &values[1]) &&
                   take_field(&words[at + 3], &values[2]) &&
                   take_stack(stream, &words[at + 4], &stack)) {
            move_to(stream, ticks);
            enqueue_move(stream, pool, values, stack);
            at += 1 + REALLOC_FIELDS;
        } else {
            break;
        }
    }
    return at;
}
