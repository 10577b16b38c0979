#include "record/linux/perf/kernel_time.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <stdlib.h>

struct cpu_state {
    struct task_id task;
    int64_t *unexplained_ns; // the running thread's entry for this CPU, or NULL if none runs
    int64_t since_ns;
    int64_t trusted_from_ns;
};

struct kernel_time {
    struct trace_writer *writer;
    struct tasks *tasks;
    int64_t period_ns;
    // For each thread, an array of the time that no tick accounts for yet. It goes by CPU because
    // each CPU has its own timer, and their unfinished periods must not add up to a tick.
    struct map unexplained_by_tid;
    uint32_t cpu_count;
    struct cpu_state cpus[];
};

struct kernel_time *kernel_time_create(struct trace_writer *writer, struct tasks *tasks,
                                       uint32_t cpu_count, int64_t period_ns) {
    struct kernel_time *account =
        memory_zeroed(1, sizeof *account + cpu_count * sizeof *account->cpus);
    account->writer = writer;
    account->tasks = tasks;
    account->period_ns = period_ns;
    account->cpu_count = cpu_count;
    return account;
}

void kernel_time_destroy(struct kernel_time *account) {
    MAP_EACH (entry, &account->unexplained_by_tid)
        free((void *)(uintptr_t)entry->value);
    map_free(&account->unexplained_by_tid);
    free(account);
}

// Adds the running thread's time so far, less `sampled_ns`, and writes the whole ticks of it.
static void charge(struct kernel_time *account, struct cpu_state *cpu, int64_t time_ns,
                   int64_t sampled_ns) {
    if (!cpu->unexplained_ns || time_ns <= cpu->trusted_from_ns)
        return;
    *cpu->unexplained_ns += time_ns - max_i64(cpu->since_ns, cpu->trusted_from_ns) - sampled_ns;
    cpu->since_ns = time_ns;
    // A tick that is only just due may still come as a sample.
    int64_t ticks = (*cpu->unexplained_ns - account->period_ns / 4) / account->period_ns;
    if (ticks <= 0)
        return;
    struct trace_unsampled_time row = {.time_ns = time_ns,
                                       .thread =
                                           tasks_thread_at(account->tasks, cpu->task, time_ns),
                                       .kernel_ns = ticks * account->period_ns};
    *cpu->unexplained_ns -= row.kernel_ns;
    trace_writer_add(account->writer, TRACE_UNSAMPLED_TIME, &row);
}

void kernel_time_running(struct kernel_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns) {
    struct cpu_state *state = &account->cpus[cpu];
    if (state->unexplained_ns && state->task.tid == task.tid)
        return;
    int64_t *by_cpu = map_get_pointer(&account->unexplained_by_tid, task.tid);
    if (!by_cpu) {
        by_cpu = memory_zeroed(account->cpu_count, sizeof *by_cpu);
        map_put(&account->unexplained_by_tid, task.tid, (uintptr_t)by_cpu);
    }
    *state = (struct cpu_state){task, &by_cpu[cpu], time_ns, state->trusted_from_ns};
}

void kernel_time_sampled(struct kernel_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns) {
    kernel_time_running(account, cpu, task, time_ns);
    charge(account, &account->cpus[cpu], time_ns, account->period_ns);
}

void kernel_time_switched_out(struct kernel_time *account, uint32_t cpu, int64_t time_ns) {
    charge(account, &account->cpus[cpu], time_ns, 0);
    account->cpus[cpu].unexplained_ns = NULL;
}

void kernel_time_exited(struct kernel_time *account, uint32_t cpu, struct task_id task,
                        int64_t time_ns) {
    kernel_time_switched_out(account, cpu, time_ns);
    // If a switch was lost, another CPU may still seem to run the thread.
    for (uint32_t other = 0; other < account->cpu_count; other++)
        if (account->cpus[other].task.tid == task.tid)
            account->cpus[other].unexplained_ns = NULL;
    free((void *)(uintptr_t)map_remove(&account->unexplained_by_tid, task.tid));
}

void kernel_time_settle(struct kernel_time *account, int64_t time_ns) {
    for (uint32_t cpu = 0; cpu < account->cpu_count; cpu++) {
        struct cpu_state *state = &account->cpus[cpu];
        // Its switch away from the CPU may be among what was lost.
        if (time_ns <= state->trusted_from_ns)
            state->unexplained_ns = NULL;
        charge(account, state, time_ns, 0);
    }
}

void kernel_time_distrust(struct kernel_time *account, uint32_t cpu, int64_t until_ns) {
    account->cpus[cpu].trusted_from_ns = until_ns;
}
