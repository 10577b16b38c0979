// Heap events come back as they were written, paired, and in order of time.
#include "base/map.h"
#include "sketch.h"
#include "trace/block.h"
#include "trace/heap.h"
#include "trace/heap_writer.h"

#include <inttypes.h>

enum { PROCESSES = 3, POOLS = 2, THREADS = 2 };

struct expected {
    struct heap_event allocation;
    int64_t freed_ns; // or -1
    uint32_t freed_by;
};

struct model_process {
    struct heap_stream *stream;
    ARRAY(struct expected) blocks;
    ARRAY(size_t) live;
    ARRAY(struct heap_event) freed, batch;
    uint64_t frontier;
};

// Mixes the habits of allocators with addresses that nothing can predict.
static void allocate(struct model_process *process, struct heap_event *event, uint64_t *random) {
    event->size = random_below(random, 8) ? random_below(random, 100)
                                          : random_next(random) >> random_below(random, 64);
    event->stack = (uint32_t)random_below(random, 4);
    event->pool = 1 + !random_below(random, 16);
    uint64_t choice = random_below(random, 16);
    if (choice < 10 && process->freed.count) {
        size_t index = process->freed.count - 1 - random_below(random, 20) % process->freed.count;
        struct heap_event reused = process->freed.items[index];
        process->freed.items[index] = process->freed.items[--process->freed.count];
        event->address = reused.address;
        event->pool = reused.pool;
        event->size = choice ? reused.size : event->size;
    } else if (choice == 15) {
        event->address = random_next(random) | UINT64_C(1) << 63;
    } else {
        event->address = process->frontier;
        process->frontier += choice % 2 ? 32 : 16 * (1 + random_below(random, 200));
    }
    ARRAY_PUSH(&process->live, process->blocks.count);
    ARRAY_PUSH(&process->blocks, (struct expected){*event, -1, 0});
}

static void release(struct model_process *process, struct heap_event *event, uint64_t *random) {
    size_t count = process->live.count;
    size_t index = count - 1 - random_below(random, random_below(random, 2) ? 4 : count) % count;
    struct expected *block = &process->blocks.items[process->live.items[index]];
    process->live.items[index] = process->live.items[--process->live.count];
    block->freed_ns = event->time_ns;
    block->freed_by = event->thread;
    event->is_free = true;
    event->address = block->allocation.address;
    event->pool = block->allocation.pool;
    ARRAY_PUSH(&process->freed, block->allocation);
}

static void append_batch(struct model_process *process) {
    heap_stream_append(process->stream, process->batch.items, process->batch.count);
    process->batch.count = 0;
}

static struct sketch start_heap_sketch(enum trace_pool_kind first_pool) {
    struct sketch sketch = sketch_start();
    for (int process = 0; process < PROCESSES; process++) {
        sketch_process(&sketch, TRACE_STILL_RUNNING, 0);
        for (int thread = 0; thread < THREADS; thread++)
            sketch_thread(&sketch, "worker");
        sketch_call(&sketch, 0, "main", NULL);
    }
    assert_int_equal(heap_pool_id(sketch.writer, first_pool, "first", 0), 1);
    assert_int_equal(heap_pool_id(sketch.writer, TRACE_POOL_CUSTOM, "arena", 0), 2);
    assert_int_equal(heap_pool_id(sketch.writer, first_pool, "first", 0), 1);
    return sketch;
}

static struct trace *write_random_heap(struct model_process *processes, uint64_t random,
                                       int events) {
    struct sketch sketch = start_heap_sketch(TRACE_POOL_MALLOC);
    for (uint32_t i = 0; i < PROCESSES; i++)
        processes[i] = (struct model_process){
            .stream = heap_stream_open(sketch.writer, i + 1, HEAP_STARTS_EMPTY),
            .frontier = 0x5000};
    int64_t now_ns = 0;
    for (int i = 0; i < events; i++) {
        uint32_t index = random_below(&random, 4) ? 0 : (uint32_t)random_below(&random, PROCESSES);
        struct model_process *process = &processes[index];
        struct heap_event event = {.time_ns = now_ns += (int64_t)random_below(&random, 300),
                                   .thread = index * THREADS + 1 + !random_below(&random, 8)};
        bool is_growing = i * 4 / events % 2 == 0;
        if (!process->live.count || random_below(&random, 10) < (is_growing ? 9u : 2u))
            allocate(process, &event, &random);
        else
            release(process, &event, &random);
        ARRAY_PUSH(&process->batch, event);
        if (!random_below(&random, 200))
            append_batch(process);
        if (!random_below(&random, 2000) && index)
            heap_stream_flush(process->stream);
    }
    for (struct model_process *process = processes; process < processes + PROCESSES; process++) {
        append_batch(process);
        heap_stream_close(process->stream);
    }
    return sketch_finish(&sketch, now_ns);
}

static void assert_same_block(const struct trace_allocation *got, const struct heap_event *wanted) {
    assert_int_equal(got->time_ns, wanted->time_ns);
    assert_int_equal(got->address, wanted->address);
    assert_int_equal(got->size, wanted->size);
    assert_int_equal(got->thread, wanted->thread);
    assert_int_equal(got->pool, wanted->pool);
    assert_int_equal(got->stack, wanted->stack);
}

static void check_replay(struct trace *trace, const struct model_process *processes) {
    struct map live[PROCESSES][POOLS] = {{{0}}};
    size_t seen[PROCESSES] = {0}, total = 0;
    int64_t now_ns = 0;
    struct trace_heap *heap = trace_heap_open(trace, 0);
    for (const struct trace_heap_event *event; (event = trace_heap_next(heap));) {
        assert_true(event->time_ns >= now_ns);
        now_ns = event->time_ns;
        size_t index = event->process - 1;
        struct map *blocks = &live[index][event->block->pool - 1];
        if (event->change == HEAP_ALLOCATED) {
            map_put(blocks, event->block->address, ++seen[index]);
            continue;
        }
        uint64_t position = map_remove(blocks, event->block->address);
        assert_true(position);
        const struct expected *wanted = &processes[index].blocks.items[position - 1];
        assert_same_block(event->block, &wanted->allocation);
        assert_int_equal(event->change == HEAP_FREED ? event->time_ns : -1, wanted->freed_ns);
        assert_int_equal(event->thread, wanted->freed_by);
        total++;
    }
    trace_heap_close(heap);
    assert_int_equal(total, trace_allocation_count(trace));
    for (size_t i = 0; i < PROCESSES; i++) {
        assert_int_equal(seen[i], processes[i].blocks.count);
        for (size_t pool = 0; pool < POOLS; pool++)
            map_free(&live[i][pool]);
    }
}

static void random_heaps_round_trip(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seed_count(12); seed++) {
        struct model_process processes[PROCESSES];
        struct trace *trace = write_random_heap(processes, seed, seed % 6 ? 5000 : 600000);
        check_replay(trace, processes);
        assert_int_equal(trace_row_count(trace, TRACE_LOSSES), 0);
        assert_null(trace_warning(trace, 0));
        trace_close(trace);
        for (size_t i = 0; i < PROCESSES; i++) {
            ARRAY_FREE(&processes[i].blocks);
            ARRAY_FREE(&processes[i].live);
            ARRAY_FREE(&processes[i].freed);
            ARRAY_FREE(&processes[i].batch);
        }
    }
}

// Each event as "+address:size", with "~" for a remainder, "-" for a free and "!" for a block left.
static void expect_events(struct trace *trace, const char *expected) {
    char text[512] = "";
    struct trace_heap *heap = trace_heap_open(trace, 0);
    for (const struct trace_heap_event *event; (event = trace_heap_next(heap));) {
        bool is_remainder = event->change == HEAP_ALLOCATED && event->block->is_remainder;
        snprintf(text + strlen(text), sizeof text - strlen(text), "%c%" PRIu64 ":%" PRIu64 " ",
                 is_remainder ? '~' : "+-!"[event->change], event -> block -> address,
                 event -> block -> size);
    }
    trace_heap_close(heap);
    assert_string_equal(text, expected);
}

// A negative size makes a free, and 0 a flush.
static void write_calls(struct sketch *sketch, bool is_forked, const int (*calls)[2],
                        size_t count) {
    struct heap_stream *stream =
        heap_stream_open(sketch->writer, 1, is_forked ? HEAP_STARTS_INHERITED : HEAP_STARTS_EMPTY);
    for (size_t i = 0; i < count; i++) {
        struct heap_event event = {(int64_t)i, calls[i][0], abs(calls[i][1]), 1,
                                   1,          1,           calls[i][1] < 0,  false};
        if (calls[i][1])
            heap_stream_append(stream, &event, 1);
        else
            heap_stream_flush(stream);
    }
    heap_stream_close(stream);
}

static void releasing_a_range_splits_blocks(void **state) {
    (void)state;
    static const int calls[][2] = {{100, 50}, {150, 50}, {120, -10}, {140, -20},
                                   {900, -5}, {90, 15},  {0, -150}};
    struct sketch sketch = start_heap_sketch(TRACE_POOL_MMAP);
    write_calls(&sketch, false, calls, COUNT_OF(calls));
    struct trace *trace = sketch_finish(&sketch, 10);
    expect_events(trace, "+100:50 +150:50 -100:50 ~130:20 ~100:20 -150:50 -130:20 ~160:40 ~130:10 "
                         "-100:20 ~105:15 +90:15 -130:10 -105:15 -90:15 !160:40 ");
    assert_int_equal(trace_row_count(trace, TRACE_LOSSES), 0);
    trace_close(trace);
}

static void what_does_not_pair_is_counted(void **state) {
    (void)state;
    static const int calls[][2] = {{64, -1}, {16, 8}, {16, 9}, {16, -1}, {16, -1}};
    for (int is_forked = 0; is_forked < 2; is_forked++) {
        struct sketch sketch = start_heap_sketch(TRACE_POOL_MALLOC);
        write_calls(&sketch, is_forked, calls, COUNT_OF(calls));
        struct trace *trace = sketch_finish(&sketch, 10);
        expect_events(trace, "+16:8 -16:8 +16:9 -16:9 ");
        struct trace_rows *rows = trace_rows_open(trace, TRACE_LOSSES, &TRACE_EVERYTHING);
        const struct trace_loss *loss = trace_rows_next(rows);
        assert_string_equal(loss->kind, LOSS_MISSED_FREES);
        assert_int_equal(loss->count, 1);
        loss = trace_rows_next(rows);
        assert_int_equal(loss ? loss->count : 0, is_forked ? 0 : 2);
        trace_rows_close(rows);
        trace_close(trace);
    }
}

static void a_process_may_go_on_after_its_heap_was_closed(void **state) {
    (void)state;
    static const int before[][2] = {{16, 1}, {32, 2}, {32, -1}};
    static const int after[][2] = {{48, 3}, {64, 2}, {0, 0}, {48, -1}};
    struct sketch sketch = start_heap_sketch(TRACE_POOL_MALLOC);
    write_calls(&sketch, false, before, COUNT_OF(before));
    write_calls(&sketch, false, after, COUNT_OF(after));
    struct trace *trace = sketch_finish(&sketch, 10);
    expect_events(trace, "+16:1 +32:2 -32:2 +48:3 +64:2 -48:3 !16:1 !64:2 ");
    assert_null(trace_warning(trace, 0));
    trace_close(trace);
}

static void damage_second_heap_block(const char *path) {
    uint8_t bytes[4096];
    FILE *file = fopen(path, "r+b");
    size_t size = fread(bytes, 1, sizeof bytes, file), seen = 0;
    struct block_header header;
    for (size_t offset = FILE_HEADER_BYTES; offset < size;
         offset += BLOCK_HEADER_BYTES + header.size) {
        assert_true(block_header_decode(bytes + offset, &header));
        if (header.type == BLOCK_HEAP && ++seen == 2)
            bytes[offset + BLOCK_HEADER_BYTES] ^= 1;
    }
    rewind(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void damage_leaves_later_pairs_right_and_addresses_unknown(void **state) {
    (void)state;
    static const int calls[][2] = {{16, 1}, {32, 2},  {0, 0},   {48, 3}, {16, -1},
                                   {0, 0},  {48, -1}, {32, -1}, {16, 4}, {16, -1}};
    struct sketch sketch = start_heap_sketch(TRACE_POOL_MALLOC);
    write_calls(&sketch, false, calls, COUNT_OF(calls));
    sketch_close(&sketch, 10);
    damage_second_heap_block(sketch.path);
    struct trace *trace = sketch_open(&sketch);
    expect_events(trace, "+16:1 +32:2 -32:2 +0:4 -0:4 !16:1 ");
    assert_non_null(strstr(trace_warning(trace, 0), "heap events"));
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_heaps_round_trip),
        cmocka_unit_test(releasing_a_range_splits_blocks),
        cmocka_unit_test(what_does_not_pair_is_counted),
        cmocka_unit_test(a_process_may_go_on_after_its_heap_was_closed),
        cmocka_unit_test(damage_leaves_later_pairs_right_and_addresses_unknown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
