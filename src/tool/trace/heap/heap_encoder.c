#include "trace/heap/heap_encoder.h"

#include "base/numbers.h"
#include "trace/writer_internal.h"

enum {
    YOUNG_AGE = 16, // a free of so recent a block leaves the sweep through older ones undisturbed
};

static void start_block(struct heap_encoder *encoder, int64_t time_ns) {
    struct bytes *start = &encoder->columns[HEAP_START];
    bytes_put_varint(start, encoder->blocks++);
    bytes_put_varint(start, encoder->allocations);
    encoder->header =
        (struct block_header){.type = BLOCK_HEAP, .track = encoder->process, .first_ns = time_ns};
    encoder->time_ns = time_ns;
    encoder->thread = encoder->pool = 0;
    encoder->last_freed = encoder->allocations;
}

static inline void put_step(struct heap_encoder *encoder, unsigned step) {
    ARRAY_PUSH(&encoder->columns[HEAP_STEPS], (uint8_t)step);
}

static inline void set_context(struct heap_encoder *encoder, enum heap_step step, uint32_t *current,
                               uint32_t id) {
    if (*current == id)
        return;
    put_step(encoder, step);
    bytes_put_varint(&encoder->columns[HEAP_CONTEXTS], id);
    *current = id;
}

static inline void make_room(struct heap_encoder *encoder, int64_t time_ns) {
    if (encoder->columns[HEAP_STEPS].count >= 2 * encoder->writer->block_events)
        heap_encoder_flush(encoder);
    if (!encoder->columns[HEAP_STEPS].count)
        start_block(encoder, time_ns);
}

static inline void start_event(struct heap_encoder *encoder, const struct heap_event *event,
                               enum heap_column deltas) {
    int64_t time_ns = max_i64(encoder->time_ns, event->time_ns);
    make_room(encoder, time_ns);
    bytes_put_varint(&encoder->columns[deltas], (uint64_t)(time_ns - encoder->time_ns));
    encoder->time_ns = time_ns;
    set_context(encoder, STEP_THREAD, &encoder->thread, event->thread);
}

uint64_t heap_encode_allocation(struct heap_encoder *encoder, struct address_model *model,
                                const struct heap_event *event) {
    struct bytes *columns = encoder->columns;
    start_event(encoder, event, HEAP_ALLOCATION_DELTAS);
    set_context(encoder, STEP_POOL, &encoder->pool, event->pool);
    if (event->is_remainder)
        put_step(encoder, STEP_REMAINDER);
    put_step(encoder, address_encode(model, event->address, event->size, &columns[HEAP_ADDRESSES]));
    bytes_put_varint(&columns[HEAP_STACKS], event->stack);
    bytes_put_varint(&columns[HEAP_SIZES], event->size);
    encoder->header.count++;
    return encoder->allocations++;
}

void heap_encode_free(struct heap_encoder *encoder, const struct heap_event *event,
                      uint64_t number) {
    INVARIANT(number < encoder->allocations);
    start_event(encoder, event, HEAP_FREE_DELTAS);
    uint64_t age = encoder->allocations - 1 - number;
    bool is_young = age < YOUNG_AGE;
    put_step(encoder, is_young ? STEP_FREE_BY_AGE : STEP_FREE_BY_DISTANCE);
    bytes_put_varint(&encoder->columns[HEAP_NUMBERS],
                     is_young ? age : zigzag_encode((int64_t)(number - encoder->last_freed)));
    encoder->last_freed = is_young ? encoder->last_freed : number;
}

void heap_encode_scan(struct heap_encoder *encoder, uint64_t allocations) {
    make_room(encoder, encoder->time_ns);
    put_step(encoder, STEP_SCAN);
    bytes_put_varint(&encoder->columns[HEAP_NUMBERS], allocations);
}

void heap_encode_reach(struct heap_encoder *encoder, uint64_t number, enum trace_reach reach) {
    INVARIANT(number < encoder->allocations);
    make_room(encoder, encoder->time_ns);
    put_step(encoder, reach == REACH_LOST ? STEP_LOST : STEP_UNKNOWN);
    bytes_put_varint(&encoder->columns[HEAP_NUMBERS],
                     zigzag_encode((int64_t)(number - encoder->last_freed)));
    encoder->last_freed = number;
}

void heap_encoder_flush(struct heap_encoder *encoder) {
    if (!encoder->columns[HEAP_STEPS].count)
        return;
    encoder->header.last_ns = encoder->time_ns;
    struct block_buffer *buffer = block_buffer_take(encoder->writer);
    block_buffer_add_block(buffer, encoder->header, encoder->columns, HEAP_COLUMNS,
                           HEAP_NOISY_COLUMNS);
    block_buffer_write_events(encoder->writer, buffer);
    columns_clear(encoder->columns, HEAP_COLUMNS);
    atomic_fetch_add(&encoder->writer->heap_allocations, encoder->header.count);
}
