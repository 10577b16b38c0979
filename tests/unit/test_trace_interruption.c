// A read that is given up halfway, as the viewer's and a query's are, spoils no later one.
#include "sketch.h"
#include "trace/heap.h"
#include "trace/heap_writer.h"

enum { ROUNDS = 3, ROUND_NS = 100 };

// Each round has blocks of its own, with an allocation and a wait inside a blocking call.
static struct trace *open_rounds(void) {
    struct sketch sketch = sketch_start();
    uint32_t thread = sketch_thread(&sketch, "main"), stack = sketch_call(&sketch, 0, "read", NULL);
    uint32_t pool = heap_pool_id(sketch.writer, TRACE_POOL_MALLOC, "malloc", 0);
    struct heap_stream *stream = heap_stream_open(sketch.writer, 1, HEAP_STARTS_EMPTY);
    for (int64_t time_ns = 0; time_ns < ROUNDS * ROUND_NS; time_ns += ROUND_NS) {
        struct heap_event event = {time_ns, 16 + (uint64_t)time_ns, 8, thread, .pool = pool};
        heap_stream_append(stream, &event, 1);
        heap_stream_flush(stream);
        SKETCH_ADD(&sketch, TRACE_BLOCKING_CALLS, trace_blocking_call, time_ns, thread, stack, 50,
                   .complete = 1);
        SKETCH_ADD(&sketch, TRACE_WAITS, trace_wait, time_ns + 1, thread, .dur_ns = 10);
        trace_writer_flush(sketch.writer);
    }
    heap_stream_close(stream);
    return sketch_finish(&sketch, ROUNDS * ROUND_NS);
}

static unsigned count_allocations(struct trace *trace) {
    unsigned count = 0;
    struct trace_heap *heap = trace_heap_open(trace, 0);
    for (const struct trace_heap_event *event; (event = trace_heap_next(heap));)
        count += event->change == HEAP_ALLOCATED && event->block->has_address;
    trace_heap_close(heap);
    return count;
}

static unsigned count_waits_with_stacks(struct trace *trace) {
    unsigned count = 0;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_WAITS, &TRACE_EVERYTHING);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));)
        count += wait->stack != 0;
    trace_rows_close(rows);
    return count;
}

static bool has_run_out(void *checks_left) {
    return --*(int *)checks_left < 0;
}

static void interrupt_at_every_block(unsigned (*count)(struct trace *trace)) {
    for (int checks = 0, checks_left = -1; checks_left < 0; checks++) {
        struct trace *trace = open_rounds();
        checks_left = checks;
        trace_interrupt_when(trace, has_run_out, &checks_left);
        count(trace);
        trace_interrupt_when(trace, NULL, NULL);
        assert_int_equal(count(trace), ROUNDS);
        assert_null(trace_warning(trace, 0));
        trace_close(trace);
    }
}

static void the_heap_stays_whole(void **state) {
    (void)state;
    interrupt_at_every_block(count_allocations);
}

static void waits_keep_the_stacks_of_their_calls(void **state) {
    (void)state;
    interrupt_at_every_block(count_waits_with_stacks);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_heap_stays_whole),
                                       cmocka_unit_test(waits_keep_the_stacks_of_their_calls)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
