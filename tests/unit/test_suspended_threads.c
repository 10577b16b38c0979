// The bookkeeping of Windows' sampler, with the clocks and the orders that Wine does not give.
#include "sketch.h"

#include "base/numbers.h"
#include "record/drain/clock.h"
#include "record/sampling/cpu_account.h"
#include "record/tasks/observed_threads.h"
#include "record/tasks/registry.h"

enum { TICKS = 20000 };
#define PERIOD_NS NS_PER_MS

struct outcome {
    int64_t cpu_ns, weights_ns[2], unseen_ns;
    uint64_t samples;
    const char *note;
    struct trace *trace;
};

// A thread that runs in bursts, and three times as long in stack 1 as in stack 2.
static struct outcome sample(unsigned percent_running, unsigned periods_per_look, int64_t step_ns) {
    struct sketch sketch = sketch_start();
    uint32_t thread = sketch_thread(&sketch, "main");
    sketch_call(&sketch, 0, "often", NULL);
    sketch_call(&sketch, 0, "seldom", NULL);
    struct cpu_totals totals = {sketch.writer, PERIOD_NS, .clock_step_ns = step_ns};
    struct cpu_account account = {0};
    struct outcome outcome = {0};
    uint64_t random = 1;
    for (int64_t tick = 0, credited_ns = 0; tick < TICKS; tick++) {
        outcome.cpu_ns += PERIOD_NS * percent_running / 100;
        if (tick % periods_per_look)
            continue;
        struct trace_sample look = {tick * PERIOD_NS, thread,
                                    .stack = 1 + !random_below(&random, 4)};
        if (random_below(&random, 100) < percent_running)
            cpu_account_add_look(&totals, &account, &look);
        int64_t clock_ns = outcome.cpu_ns - (step_ns ? outcome.cpu_ns % step_ns : 0);
        if (clock_ns > credited_ns)
            cpu_account_credit(&totals, &account, clock_ns - credited_ns);
        credited_ns = clock_ns;
    }
    cpu_account_close(&totals, &account);
    cpu_totals_note_shortfalls(&totals);
    outcome.trace = sketch_finish(&sketch, TICKS * PERIOD_NS);
    struct trace_rows *rows = trace_rows_open(outcome.trace, TRACE_SAMPLES, &TRACE_EVERYTHING);
    for (const struct trace_sample *row; (row = trace_rows_next(rows)); outcome.samples++)
        outcome.weights_ns[row->stack - 1] += row->weight_ns;
    trace_rows_close(rows);
    outcome.unseen_ns = totals.unseen_ns;
    outcome.note = trace_info(outcome.trace, "note", 0);
    return outcome;
}

static void weights_add_up_to_the_cpu_time_in_the_true_shares(void **state) {
    (void)state;
    for (int64_t step_ns = 0; step_ns <= 16 * NS_PER_MS; step_ns += 16 * NS_PER_MS) {
        for (unsigned percent = 10; percent <= 100; percent += 45) {
            struct outcome got = sample(percent, 1, step_ns);
            int64_t sum_ns = got.weights_ns[0] + got.weights_ns[1],
                    periods = got.cpu_ns / PERIOD_NS;
            assert_in_range(sum_ns + got.unseen_ns, got.cpu_ns - step_ns, got.cpu_ns + step_ns);
            assert_in_range(100 * got.weights_ns[0] / sum_ns, 70, 80);
            assert_in_range(got.samples, periods * 2 / 3, periods + 1);
            assert_null(got.note);
            trace_close(got.trace);
        }
    }
}

static void a_rate_that_is_not_reached_is_noted(void **state) {
    (void)state;
    struct outcome got = sample(100, 4, 0);
    assert_int_equal(got.samples, TICKS / 4);
    assert_non_null(strstr(got.note, "not be suspended as often"));
    trace_close(got.trace);
}

static void time_that_no_look_found_is_noted_and_not_charged_to_the_next(void **state) {
    (void)state;
    struct sketch sketch = sketch_start();
    struct cpu_totals totals = {.writer = sketch.writer, .period_ns = PERIOD_NS};
    struct cpu_account account = {0};
    cpu_account_credit(&totals, &account, NS_PER_S);
    cpu_account_add_look(&totals, &account,
                         &(struct trace_sample){.thread = sketch_thread(&sketch, "main")});
    cpu_account_close(&totals, &account);
    cpu_totals_note_shortfalls(&totals);
    assert_int_equal(totals.sampled_ns, 8 * PERIOD_NS);
    struct trace *trace = sketch_finish(&sketch, NS_PER_S);
    assert_non_null(strstr(trace_info(trace, "note", 0), "has no samples"));
    trace_close(trace);
}

static void a_observed_thread_finds_its_own_thread_among_those_with_one_tid(void **state) {
    (void)state;
    struct sketch sketch = sketch_start();
    struct tick_clock clock = {0};
    struct tasks *tasks = tasks_create(sketch.writer, &clock);
    struct task_id task = {100, 200};
    struct process *process = registry_fork(tasks, NULL, task.pid, true, 0);
    // The runtime's accounts, which start at each thread's first event.
    uint32_t ids[3];
    for (int i = 0; i < 3; i++) {
        struct thread *thread = registry_add_thread(tasks, process, task.tid, true, 100 * i + 20);
        registry_end_thread(tasks, thread, 100 * i + 50);
        ids[i] = thread->row.id;
    }
    assert_int_equal(observed_thread_started(tasks, task, 110), ids[1]);
    assert_int_equal(observed_thread_started(tasks, task, 210), ids[2]);
    uint32_t unmarked = observed_thread_started(tasks, task, 310);
    assert_int_equal(unmarked, ids[2] + 1);
    observed_thread_ended(tasks, unmarked, 350);
    tasks_destroy(tasks);
    struct trace *trace = sketch_finish(&sketch, 400);
    assert_int_equal(trace_thread(trace, ids[1])->start_ns, 110);
    assert_int_equal(trace_thread(trace, unmarked)->end_ns, 350);
    assert_int_equal(trace_process(trace, 1)->ending, TRACE_STILL_RUNNING);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_add_up_to_the_cpu_time_in_the_true_shares),
        cmocka_unit_test(a_rate_that_is_not_reached_is_noted),
        cmocka_unit_test(time_that_no_look_found_is_noted_and_not_charged_to_the_next),
        cmocka_unit_test(a_observed_thread_finds_its_own_thread_among_those_with_one_tid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
