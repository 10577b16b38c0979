#include "record/linux/perf/running_time.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/sampling/sampled_time.h"

struct thread_time {
    struct task_id task;
    struct leftover leftover;
    // The time that no tick accounts for yet. It goes by CPU because each CPU has its own timer,
    // and their unfinished periods must not add up to a tick.
    int64_t unexplained_ns[];
};

struct cpu_state {
    struct thread_time *running; // or NULL
    int64_t since_ns;
    int64_t trusted_from_ns;
};

struct running_time {
    struct tasks *tasks;
    struct sampled_time *sampled;
    int64_t period_ns;
    bool samples_kernel;
    bool is_cpu_wide; // the timers then run on from thread to thread, and leave nothing over
    bool is_off;      // the samples are not of time
    struct map threads_by_tid;
    uint32_t cpu_count;
    struct cpu_state cpus[];
};

struct running_time *running_time_create(const struct sampler_options *options,
                                         const struct event_plan *plan, uint32_t cpu_count) {
    struct running_time *account =
        memory_zeroed(1, sizeof *account + cpu_count * sizeof *account->cpus);
    account->tasks = options->tasks;
    account->sampled = options->sampled;
    account->period_ns = plan->period_ns;
    account->samples_kernel = plan->samples_kernel;
    account->is_cpu_wide = plan->is_cpu_wide;
    account->is_off = *plan->named->sampled.name;
    account->cpu_count = cpu_count;
    return account;
}

static struct thread_time *thread_of(struct running_time *account, struct task_id task) {
    struct thread_time *thread = map_get_pointer(&account->threads_by_tid, task.tid);
    if (!thread) {
        thread = memory_zeroed(1, sizeof *thread + account->cpu_count * sizeof(int64_t));
        thread->task = task;
        map_put(&account->threads_by_tid, task.tid, (uintptr_t)thread);
    }
    return thread;
}

// Adds the running thread's time so far, less `sampled_ns`, and writes the whole ticks of it.
static void charge(struct running_time *account, uint32_t index, int64_t time_ns,
                   int64_t sampled_ns) {
    struct cpu_state *cpu = &account->cpus[index];
    if (!cpu->running || account->is_off || time_ns <= cpu->trusted_from_ns)
        return;
    int64_t *unexplained_ns = &cpu->running->unexplained_ns[index];
    *unexplained_ns += time_ns - max_i64(cpu->since_ns, cpu->trusted_from_ns) - sampled_ns;
    cpu->since_ns = time_ns;
    // A tick that is only just due may still come as a sample.
    int64_t overdue_ns = *unexplained_ns - account->period_ns / 4;
    if (account->samples_kernel || overdue_ns < account->period_ns)
        return;
    struct trace_unsampled_time row = {
        .time_ns = time_ns,
        .thread = tasks_thread_at(account->tasks, cpu->running->task, time_ns),
        .kernel_ns = overdue_ns / account->period_ns * account->period_ns};
    *unexplained_ns -= row.kernel_ns;
    sampled_time_add_kernel(account->sampled, &row);
}

// Much more than a period is no unfinished one: ticks were lost, or the kernel has lent the timer
// to a related thread, as it does when it switches between them.
static void close_thread(struct running_time *account, struct thread_time *thread,
                         int64_t time_ns) {
    struct leftover *leftover = &thread->leftover;
    int64_t most_ns = 2 * account->period_ns;
    for (uint32_t cpu = 0; cpu < account->cpu_count; cpu++)
        leftover->ns += max_i64(min_i64(thread->unexplained_ns[cpu], most_ns), -most_ns);
    leftover->last.time_ns = time_ns;
    leftover->last.weight_ns = account->period_ns;
    if (leftover->ns && !account->is_cpu_wide) {
        leftover->last.thread = tasks_thread_at(account->tasks, thread->task, time_ns);
        sampled_time_add_leftover(account->sampled, leftover);
    }
    free(thread);
}

void running_time_finish(struct running_time *account, int64_t time_ns) {
    MAP_EACH (entry, &account->threads_by_tid)
        close_thread(account, (void *)(uintptr_t)entry->value, time_ns);
    map_free(&account->threads_by_tid);
    free(account);
}

void running_time_created(struct running_time *account, struct task_id creator, struct task_id task,
                          int64_t time_ns) {
    if (creator.pid == task.pid)
        thread_of(account, task)->leftover = (struct leftover){
            .creator = tasks_thread_at(account->tasks, creator, time_ns), .created_ns = time_ns};
}

void running_time_switched_in(struct running_time *account, uint32_t cpu, struct task_id task,
                              int64_t time_ns) {
    struct cpu_state *state = &account->cpus[cpu];
    if (!state->running || state->running->task.tid != task.tid)
        *state = (struct cpu_state){thread_of(account, task), time_ns, state->trusted_from_ns};
}

void running_time_execed(struct running_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns) {
    running_time_switched_in(account, cpu, task, time_ns);
    account->cpus[cpu].running->leftover = (struct leftover){0};
}

void running_time_sampled(struct running_time *account, uint32_t cpu, struct task_id task,
                          const struct trace_sample *sample) {
    running_time_switched_in(account, cpu, task, sample->time_ns);
    account->cpus[cpu].running->leftover.last = *sample;
    charge(account, cpu, sample->time_ns, account->period_ns);
}

void running_time_switched_out(struct running_time *account, uint32_t cpu, int64_t time_ns) {
    charge(account, cpu, time_ns, 0);
    account->cpus[cpu].running = NULL;
}

void running_time_exited(struct running_time *account, uint32_t cpu, struct task_id task,
                         int64_t time_ns) {
    running_time_switched_out(account, cpu, time_ns);
    struct thread_time *thread = (void *)(uintptr_t)map_remove(&account->threads_by_tid, task.tid);
    // If a switch was lost, another CPU may still seem to run the thread.
    for (uint32_t other = 0; other < account->cpu_count; other++)
        if (account->cpus[other].running == thread)
            account->cpus[other].running = NULL;
    if (thread)
        close_thread(account, thread, time_ns);
}

void running_time_settle(struct running_time *account, int64_t time_ns) {
    for (uint32_t cpu = 0; cpu < account->cpu_count; cpu++) {
        // Its switch away from the CPU may be among what was lost.
        if (time_ns <= account->cpus[cpu].trusted_from_ns)
            account->cpus[cpu].running = NULL;
        charge(account, cpu, time_ns, 0);
    }
    sampled_time_settle(account->sampled, time_ns);
}

void running_time_distrust(struct running_time *account, uint32_t cpu, int64_t until_ns) {
    account->cpus[cpu].trusted_from_ns = until_ns;
}
