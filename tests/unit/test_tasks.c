// The book of processes and threads, told of them in an order that only a busy machine brings
// about.
#include "sketch.h"

#include "base/numbers.h"
#include "record/drain/clock.h"
#include "record/tasks/hearsay.h"

static void an_end_that_is_learnt_first_cuts_no_thread_short(void **state) {
    (void)state;
    enum { PID = 100, THREADS = 3, EXIT_NS = 900, REAPED_NS = 1000 };
    struct sketch sketch = sketch_start();
    struct tick_clock clock = {0};
    struct tasks *tasks = tasks_create(sketch.writer, &clock);
    struct task_id first = {PID, PID};
    tasks_launched(tasks, PID, "app", (char *[]){"app", NULL}, 0);
    tasks_execed(tasks, PID, "app", 1);
    hearsay_add(tasks,
                &(struct hearsay){.kind = HEARSAY_ENDED, .time_ns = REAPED_NS, .subject = PID});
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_end_that_is_learnt_first_cuts_no_thread_short)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
