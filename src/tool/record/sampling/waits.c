#include "record/sampling/waits.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/sampling/script_stacks.h"
#include "trace/wait_split.h"

// A wake-up may overtake the switch that it undoes by this much. An older one ended no wait.
enum { LONGEST_SWITCH_NS = 20000 };

struct thread_state {
    struct task_id task;
    uint32_t kernel_tid; // 0 until it has blocked
    bool is_waiting;
    bool preempted;
    uint32_t creator; // until its first turn
    int64_t since_ns; // its last switch, or 0
    int64_t running_ns;
    struct unwound_stack stack;
    struct inspection inspection; // of its present wait
};

static struct thread_state *state_of(struct waits *waits, struct task_id task) {
    struct thread_state *state = map_get_pointer(&waits->threads_by_tid, task.tid);
    if (!state) {
        state = memory_zeroed(1, sizeof *state);
        map_put(&waits->threads_by_tid, task.tid, (uintptr_t)state);
    }
    state->task = task;
    return state;
}

static struct switched_wait wait_until(const struct waits *waits, const struct thread_state *state,
                                       int64_t end_ns) {
    struct switched_wait wait = {
        .row = {.time_ns = state->since_ns,
                .thread = tasks_thread_at(waits->tasks, state->task, state->since_ns),
                .dur_ns = max_i64(end_ns - state->since_ns, 0),
                .preempted = state->preempted,
                .waker = state->creator}};
    if (state->preempted)
        return wait;
    bool is_inspected = !state->stack.id && state->inspection.time_ns <= end_ns;
    struct unwound_stack stack = is_inspected ? state->inspection.stack : state->stack;
    wait.row.stack = stack.id;
    wait.row.complete = stack.complete;
    int64_t woken_ns = (int64_t)map_get(&waits->wakeup_times_by_kernel_tid, state->kernel_tid);
    if (woken_ns && woken_ns >= state->since_ns - LONGEST_SWITCH_NS) {
        wait.woken_ns = woken_ns;
        wait.row.waker = map_get(&waits->wakers_by_kernel_tid, state->kernel_tid);
    }
    return wait;
}

static void forget_wakeup(struct waits *waits, uint32_t kernel_tid) {
    map_remove(&waits->wakers_by_kernel_tid, kernel_tid);
    map_remove(&waits->wakeup_times_by_kernel_tid, kernel_tid);
}

static struct switched_wait end_wait(struct waits *waits, struct thread_state *state, uint32_t cpu,
                                     int64_t end_ns) {
    struct switched_wait wait = wait_until(waits, state, end_ns);
    state->creator = 0;
    wait.row.ended = 1;
    wait.row.cpu = cpu;
    if (!state->preempted)
        forget_wakeup(waits, state->kernel_tid);
    return wait;
}

void switched_wait_write(const struct switched_wait *wait, struct trace_writer *writer) {
    struct trace_wait row = wait->row, rest;
    bool is_split = wait->woken_ns && wait_split(&row, wait->woken_ns, &rest);
    trace_writer_add(writer, TRACE_WAITS, &row);
    if (is_split)
        trace_writer_add(writer, TRACE_WAITS, &rest);
}

void waits_thread_created(struct waits *waits, struct task_id task, uint32_t creator,
                          int64_t time_ns) {
    *state_of(waits, task) = (struct thread_state){.task = task,
                                                   .is_waiting = true,
                                                   .preempted = true,
                                                   .creator = creator,
                                                   .since_ns = time_ns};
}

// The first row of the new image has no length, and is there to name the CPU.
void waits_thread_execed(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns) {
    waits_thread_created(waits, task, 0, time_ns);
    waits_switched_in(waits, task, cpu, time_ns);
}

static void end_turn(struct waits *waits, struct thread_state *state, int64_t time_ns) {
    int64_t turn_ns = state->since_ns && !state->is_waiting ? time_ns - state->since_ns : 0;
    state->running_ns += turn_ns;
    waits->running_ns += turn_ns;
}

int64_t waits_thread_exited(struct waits *waits, uint32_t tid, int64_t time_ns) {
    struct thread_state *state = (void *)(uintptr_t)map_remove(&waits->threads_by_tid, tid);
    if (!state)
        return 0;
    end_turn(waits, state, time_ns);
    int64_t running_ns = state->running_ns;
    forget_wakeup(waits, state->kernel_tid);
    free(state);
    return running_ns;
}

void waits_switching(struct waits *waits, struct task_id task, uint32_t kernel_tid,
                     struct unwound_stack stack) {
    struct thread_state *state = state_of(waits, task);
    state->kernel_tid = kernel_tid;
    state->stack = stack;
    state->is_waiting = false; // if it seemed to be, the end of that wait was lost
}

void waits_switched_out(struct waits *waits, struct task_id task, bool preempted, int64_t time_ns) {
    struct thread_state *state = state_of(waits, task);
    if (state->is_waiting) // the stack is that of a wait whose end was lost
        state->stack = (struct unwound_stack){0};
    end_turn(waits, state, time_ns);
    state->inspection = (struct inspection){0};
    state->creator = 0;
    state->is_waiting = true;
    state->preempted = preempted;
    state->since_ns = time_ns;
}

// A wake-up may come before the switch that it undoes, so it is kept whatever the thread is doing.
// The last one before the thread runs again is the one that counts.
void waits_woken(struct waits *waits, uint32_t kernel_tid, const struct task_id *waker,
                 int64_t time_ns) {
    if (!kernel_tid || time_ns <= 0)
        return;
    map_put(&waits->wakeup_times_by_kernel_tid, kernel_tid, (uint64_t)time_ns);
    if (waker && map_get(&waits->threads_by_tid, waker->tid))
        map_put(&waits->wakers_by_kernel_tid, kernel_tid,
                tasks_thread_at(waits->tasks, *waker, time_ns));
    else
        map_remove(&waits->wakers_by_kernel_tid, kernel_tid);
}

bool waits_take_ended(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns,
                      struct switched_wait *wait) {
    struct thread_state *state = state_of(waits, task);
    bool was_waiting = state->is_waiting;
    if (was_waiting)
        *wait = end_wait(waits, state, cpu, time_ns);
    state->is_waiting = false;
    state->since_ns = time_ns;
    state->stack = (struct unwound_stack){0};
    return was_waiting;
}

void waits_switched_in(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns) {
    struct switched_wait wait;
    if (!waits_take_ended(waits, task, cpu, time_ns, &wait))
        return;
    if (waits->scripts)
        script_stacks_add_wait(waits->scripts, &wait);
    else
        switched_wait_write(&wait, waits->writer);
}

void waits_inspect(struct waits *waits, waits_inspector *inspect, void *context) {
    MAP_EACH (entry, &waits->threads_by_tid) {
        struct thread_state *state = (void *)(uintptr_t)entry->value;
        if (state->is_waiting && !state->preempted)
            inspect(context, state->task, state->stack.id || state->inspection.stack.id,
                    &state->inspection);
    }
}

bool waits_knows_thread(const struct waits *waits, uint32_t tid) {
    return map_get(&waits->threads_by_tid, tid);
}

static void write_lock_wait(const struct inspection *seen, const struct trace_wait *wait,
                            struct trace_writer *writer) {
    if (seen->lock && seen->time_ns <= wait->time_ns + wait->dur_ns)
        trace_writer_add(writer, TRACE_LOCK_WAITS,
                         &(struct trace_lock_wait){.time_ns = wait->time_ns,
                                                   .thread = wait->thread,
                                                   .stack = wait->stack,
                                                   .lock = seen->lock,
                                                   .dur_ns = wait->dur_ns,
                                                   .site = seen->lock_site,
                                                   .owner = seen->lock_owner});
}

void waits_write_open(const struct waits *waits, struct trace_writer *writer, int64_t time_ns) {
    if (waits->scripts)
        script_stacks_release(waits->scripts, INT64_MAX);
    MAP_EACH (entry, &waits->threads_by_tid) {
        const struct thread_state *state = (void *)(uintptr_t)entry->value;
        if (!state->is_waiting)
            continue;
        struct switched_wait wait = wait_until(waits, state, time_ns);
        if (waits->scripts)
            script_stacks_complete(waits->scripts, &wait.row);
        switched_wait_write(&wait, writer);
        write_lock_wait(&state->inspection, &wait.row, writer);
    }
}

void waits_finish(struct waits *waits, int64_t time_ns) {
    waits_write_open(waits, waits->writer, time_ns);
    MAP_EACH (entry, &waits->threads_by_tid)
        free((void *)(uintptr_t)entry->value);
    map_free(&waits->threads_by_tid);
    map_free(&waits->wakers_by_kernel_tid);
    map_free(&waits->wakeup_times_by_kernel_tid);
}
