#include "trace/heap_writer.h"

#include "base/memory.h"
#include "trace/heap/address_table.h"
#include "trace/heap/heap_ranges.h"
#include "trace/writer_internal.h"

enum { CLASS_BITS = 8, LOOK_AHEAD = 8 };

// One pool in one process.
struct pool {
    uint32_t id;
    bool has_ranges, is_sampled;
    struct address_table blocks; // an allocation's number, above its size class, which is not 0
    struct heap_ranges ranges;
    struct address_model model;
};

struct heap_stream {
    struct heap_encoder encoder;
    bool is_forked;
    struct map pools;
    struct pool *last_pool;
    uint64_t missed_frees, unknown_frees;
};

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
                                     bool is_forked) {
    struct heap_stream *stream = memory_zeroed(1, sizeof *stream);
    stream->encoder.writer = writer;
    stream->encoder.process = process;
    stream->is_forked = is_forked;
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
        pool->has_ranges = known->rows.items[id - 1].kind == TRACE_POOL_MMAP;
        pool->is_sampled = known->rows.items[id - 1].sample_bytes != 0;
    }
    pthread_mutex_unlock(&known->lock);
    map_put(&stream->pools, id, (uintptr_t)pool);
    return pool;
}

static inline void end_block(struct heap_stream *stream, struct pool *pool,
                             const struct heap_event *event, uint64_t block) {
    heap_encode_free(&stream->encoder, event, block >> CLASS_BITS);
    address_model_free_block(&pool->model, event->address, block % (1 << CLASS_BITS));
}

static inline void add_free(struct heap_stream *stream, struct pool *pool,
                            const struct heap_event *event) {
    uint64_t *block = address_table_find(&pool->blocks, event->address);
    if (!block || !*block) {
        stream->unknown_frees += !stream->is_forked && !pool->is_sampled;
        return;
    }
    end_block(stream, pool, event, *block);
    *block = 0;
}

static inline void add_allocation(struct heap_stream *stream, struct pool *pool,
                                  const struct heap_event *event) {
    uint64_t *block = address_table_find(&pool->blocks, event->address);
    if (!block)
        block = address_table_add(&pool->blocks, event->address);
    if (*block) {
        end_block(stream, pool, event, *block);
        stream->missed_frees++;
    }
    uint64_t number = heap_encode_allocation(&stream->encoder, &pool->model, event);
    *block = number << CLASS_BITS | size_class_of(event->size);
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
        if (pool->has_ranges)
            heap_ranges_apply(&pool->ranges, &stream->encoder, &pool->model, event);
        else if (event->is_free)
            add_free(stream, pool, event);
        else
            add_allocation(stream, pool, event);
    }
    stream->last_pool = pool;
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
        ARRAY_FREE(&pool->ranges);
        address_model_release(&pool->model);
        free(pool);
    }
    map_free(&stream->pools);
    free(stream);
}
