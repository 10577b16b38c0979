#include "trace/heap_writer.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "trace/heap/heap_stream.h"
#include "trace/writer_internal.h"

enum { LOOK_AHEAD = 8 };

uint32_t heap_pool_id(struct trace_writer *writer, enum trace_pool_kind kind, const char *name,
                      uint64_t sample_bytes) {
    char *key = string_format("%d %s", kind, name);
    pthread_mutex_lock(&writer->pools.lock);
    uint32_t id = interner_add(&writer->pools.ids, key, strlen(key));
    if (id > writer->pools.rows.count) {
        struct trace_pool row = {id, kind, sample_bytes, name};
        trace_writer_add(writer, TRACE_POOLS, &row);
        row.name = NULL;
        ARRAY_PUSH(&writer->pools.rows, row);
    }
    pthread_mutex_unlock(&writer->pools.lock);
    free(key);
    return id;
}

uint64_t heap_allocations_written(struct trace_writer *writer) {
    return atomic_load(&writer->heap_allocations);
}

struct heap_stream *heap_stream_open(struct trace_writer *writer, uint32_t process,
                                     enum heap_start start) {
    struct heap_stream *stream = memory_zeroed(1, sizeof *stream);
    stream->encoder.writer = writer;
    stream->encoder.process = process;
    stream->start = start;
    return stream;
}

static struct pool *find_pool(struct heap_stream *stream, uint32_t id) {
    struct pool *pool = map_get_pointer(&stream->pools, id);
    if (pool)
        return pool;
    pool = memory_zeroed(1, sizeof *pool);
    pool->id = id;
    struct pool_ids *known = &stream->encoder.writer->pools;
    pthread_mutex_lock(&known->lock);
    if (id && id <= known->rows.count) {
        pool->kind = known->rows.items[id - 1].kind;
        pool->sample_bytes = known->rows.items[id - 1].sample_bytes;
    }
    pthread_mutex_unlock(&known->lock);
    pool->keeps_freed = stream->start == HEAP_STARTS_INHERITED && pool->kind == TRACE_POOL_MALLOC &&
                        !pool->sample_bytes;
    map_put(&stream->pools, id, (uintptr_t)pool);
    return pool;
}

static void keep_freed(struct pool *pool, uint64_t address, uint64_t size) {
    uint64_t *largest = address_table_find(&pool->freed, address);
    if (!largest)
        largest = address_table_add(&pool->freed, address);
    *largest = max_u64(*largest, size);
}

static inline uint64_t weighted(const struct pool *pool, uint64_t size) {
    return pool->sample_bytes
               ? (uint64_t)((double)size * heap_block_weight(pool->sample_bytes, size))
               : size;
}

static inline void end_block(struct heap_stream *stream, struct pool *pool,
                             const struct heap_event *event, uint64_t block) {
    heap_encode_free(&stream->encoder, event, block >> SIZE_BITS);
    uint64_t size = pool_block_size(pool, event->address, block);
    address_model_free_block(&pool->model, event->address, size_class_of(size));
    if (size >= LARGE_SIZE - 1)
        map_remove(&pool->large_sizes, event->address);
    else
        pool->small_bytes -= weighted(pool, size);
    if (pool->keeps_freed)
        keep_freed(pool, event->address, size);
}

static inline void add_free(struct heap_stream *stream, struct pool *pool,
                            const struct heap_event *event) {
    uint64_t *block = address_table_find(&pool->blocks, event->address);
    if (!block || !*block) {
        stream->unknown_frees += stream->start == HEAP_STARTS_EMPTY && !pool->sample_bytes;
        return;
    }
    end_block(stream, pool, event, *block);
    *block = 0;
}

static inline void add_allocation(struct heap_stream *stream, struct pool *pool,
                                  const struct heap_event *event) {
    uint64_t *block = address_table_find(&pool->blocks, event->address);
    if (!block) {
        block = address_table_add(&pool->blocks, event->address);
        if (pool->kind == TRACE_POOL_MALLOC && event->size < LARGE_SIZE - 1)
            map_put(&pool->addresses, event->address >> STRETCH_BITS, event->address);
    }
    if (*block) {
        end_block(stream, pool, event, *block);
        stream->missed_frees++;
    }
    uint64_t number = heap_encode_allocation(&stream->encoder, &pool->model, event);
    *block = number << SIZE_BITS | (min_u64(event->size, LARGE_SIZE - 1) + 1);
    if (event->size >= LARGE_SIZE - 1)
        map_put(&pool->large_sizes, event->address, event->size);
    else
        pool->small_bytes += weighted(pool, event->size);
}

void heap_stream_append(struct heap_stream *stream, const struct heap_event *events, size_t count) {
    struct pool *pool = stream->last_pool;
    for (size_t i = 0; i < count; i++) {
        const struct heap_event *event = &events[i];
        if (!pool || pool->id != event->pool)
            pool = find_pool(stream, event->pool);
        if (i + 2 * LOOK_AHEAD < count)
            address_table_prefetch(&pool->blocks, event[LOOK_AHEAD].address,
                                   event[2 * LOOK_AHEAD].address);
        if (pool->kind == TRACE_POOL_MMAP)
            heap_ranges_apply(&pool->ranges, &stream->encoder, &pool->model, event);
        else if (event->is_free)
            add_free(stream, pool, event);
        else
            add_allocation(stream, pool, event);
    }
    stream->last_pool = pool;
}

struct emptying {
    struct heap_stream *stream;
    struct pool *pool;
    struct heap_event event;
};

static void end_block_at(void *context, uint64_t address, uint64_t block) {
    struct emptying *emptying = context;
    emptying->event.address = address;
    end_block(emptying->stream, emptying->pool, &emptying->event, block);
}

// The table starts anew, so that the work follows the blocks and not the pool's largest past.
void heap_stream_free_all(struct heap_stream *stream, uint32_t pool, uint32_t thread,
                          int64_t time_ns) {
    struct emptying emptying = {
        stream, find_pool(stream, pool), {.time_ns = time_ns, .thread = thread}};
    address_table_each(&emptying.pool->blocks, end_block_at, &emptying);
    address_table_free(&emptying.pool->blocks);
    emptying.pool->blocks = (struct address_table){0};
}

static void write_loss(struct heap_stream *stream, const char *kind, uint64_t *count) {
    struct trace_loss loss = {stream->encoder.time_ns, 0, *count, kind};
    if (*count)
        trace_writer_add(stream->encoder.writer, TRACE_LOSSES, &loss);
    *count = 0;
}

void heap_stream_flush(struct heap_stream *stream) {
    heap_encoder_flush(&stream->encoder);
    columns_free(stream->encoder.columns, HEAP_COLUMNS);
    write_loss(stream, LOSS_MISSED_FREES, &stream->missed_frees);
    write_loss(stream, LOSS_UNKNOWN_FREES, &stream->unknown_frees);
}

void heap_stream_close(struct heap_stream *stream) {
    heap_stream_flush(stream);
    for (size_t i = 0; i < stream->pools.capacity; i++) {
        struct pool *pool = (struct pool *)(uintptr_t)stream->pools.entries[i].value;
        if (!pool)
            continue;
        address_table_free(&pool->blocks);
        address_table_free(&pool->freed);
        map_free(&pool->large_sizes);
        map_free(&pool->addresses);
        ARRAY_FREE(&pool->ranges);
        address_model_release(&pool->model);
        free(pool);
    }
    map_free(&stream->pools);
    free(stream);
}
