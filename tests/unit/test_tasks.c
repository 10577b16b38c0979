// The registry of processes and threads, told of them in an order that only a busy machine brings
// about.
#include "sketch.h"

#include "base/numbers.h"
#include "record/drain/clock.h"
#include "record/drain/heaps.h"
#include "record/tasks/deferred_events.h"
#include "trace/heap.h"

static void an_end_that_is_learnt_first_cuts_no_thread_short(void **state) {
    (void)state;
    enum { PID = 100, THREADS = 3, EXIT_NS = 900, REAPED_NS = 1000 };
    struct sketch sketch = sketch_start();
    struct tick_clock clock = {0};
    struct tasks *tasks = tasks_create(sketch.writer, &clock);
    struct task_id first = {PID, PID};
    tasks_launched(tasks, PID, "app", (char *[]){"app", NULL}, 0);
    tasks_execed(tasks, PID, "app", 1);
    deferred_event_add(
        tasks,
        &(struct deferred_event){.kind = DEFERRED_EVENT_ENDED, .time_ns = REAPED_NS, .about = PID});
    tasks_settle(tasks, 10 * NS_PER_S);
    for (uint32_t i = 1; i <= THREADS; i++) {
        tasks_forked(tasks, first, (struct task_id){PID, PID + i}, 100 * i);
        tasks_exited(tasks, (struct task_id){PID, PID + i}, 100 * i + 50);
    }
    tasks_exited(tasks, first, EXIT_NS);
    tasks_destroy(tasks);

    struct trace *trace = sketch_finish(&sketch, REAPED_NS);
    assert_int_equal(trace_process(trace, 1)->end_ns, EXIT_NS);
    assert_int_equal(trace_thread(trace, 1)->end_ns, EXIT_NS);
    for (uint32_t i = 1; i <= THREADS; i++)
        assert_int_equal(trace_thread(trace, 1 + i)->end_ns, 100 * i + 50);
    trace_close(trace);
}

static void add_last_event(struct heaps *heaps, uint64_t ticks, enum queued_kind kind) {
    struct heap_queue *queue = heaps_add_queue(heaps, (struct task_binding){1, 1}, false);
    ARRAY_PUSH(&queue->events, (struct queued_event){ticks, (int64_t)ticks, 4096, 16, 0, 1, kind});
    queue->is_closed = true;
}

// A thread may have its first heap event, and its process end, while the recorder reads others.
static void a_heap_outlasts_the_reading_in_which_its_process_ends(void **state) {
    (void)state;
    enum { PID = 100, END_NS = 1000 };
    struct sketch sketch = sketch_start();
    SKETCH_ADD(&sketch, TRACE_POOLS, trace_pool, .id = 1, .name = "malloc");
    struct tick_clock clock = {.scale = INT64_C(1) << CLOCK_FRACTION_BITS};
    struct heaps heaps = {.writer = sketch.writer,
                          .tasks = tasks_create(sketch.writer, &clock),
                          .workers = workers_create(),
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    tasks_launched(heaps.tasks, PID, "app", (char *[]){"app", NULL}, 0);
    add_last_event(&heaps, 100, QUEUED_ALLOCATION);
    tasks_exited(heaps.tasks, (struct task_id){PID, PID}, END_NS);
    heaps_merge(&heaps, 200);
    add_last_event(&heaps, 300, QUEUED_FREE);
    heaps_finish(&heaps);
    workers_destroy(heaps.workers);
    tasks_destroy(heaps.tasks);

    struct trace *trace = sketch_finish(&sketch, END_NS);
    struct trace_heap *heap = trace_heap_open(trace, 0);
    assert_int_equal(trace_heap_next(heap)->change, HEAP_ALLOCATED);
    assert_int_equal(trace_heap_next(heap)->change, HEAP_FREED);
    trace_heap_close(heap);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_end_that_is_learnt_first_cuts_no_thread_short),
        cmocka_unit_test(a_heap_outlasts_the_reading_in_which_its_process_ends)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
