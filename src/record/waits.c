#include "record/waits.h"

#include "base/memory.h"
#include "base/numbers.h"

struct thread_state {
    struct task_id task;
    uint32_t kernel_tid; // 0 until it has blocked
    bool is_waiting;
    bool preempted;
    int64_t since_ns; // its last switch, or 0
    int64_t running_ns;
    struct unwound_stack stack;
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

static struct trace_wait wait_until(const struct waits *waits, const struct thread_state *state,
                                    int64_t end_ns) {
    struct trace_wait row = {0};
    row.time_ns = state->since_ns;
    row.thread = tasks_thread_at(waits->tasks, state->task, state->since_ns);
    row.dur_ns = max_i64(end_ns - state->since_ns, 0);
    row.preempted = state->preempted;
    if (!state->preempted) {
        row.stack = state->stack.id;
        row.complete = state->stack.complete;
    }
    return row;
}

static struct trace_wait end_wait(struct waits *waits, struct thread_state *state, uint32_t cpu,
                                  int64_t end_ns) {
    struct trace_wait row = wait_until(waits, state, end_ns);
    row.ended = 1;
    row.cpu = cpu;
    if (!state->preempted)
        row.waker = map_remove(&waits->wakers_by_kernel_tid, state->kernel_tid);
    return row;
}

void waits_thread_created(struct waits *waits, struct task_id task, int64_t time_ns) {
    *state_of(waits, task) = (struct thread_state){
        .task = task, .is_waiting = true, .preempted = true, .since_ns = time_ns};
}

// The first row of the new image has no length, and is there to name the CPU.
void waits_thread_execed(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns) {
    waits_thread_created(waits, task, time_ns);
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
    map_remove(&waits->wakers_by_kernel_tid, state->kernel_tid);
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
    state->is_waiting = true;
    state->preempted = preempted;
    state->since_ns = time_ns;
}

// A wake-up may come before the switch that it undoes, so it is kept whatever the thread is doing.
// The last one before the thread runs again is the one that counts.
void waits_woken(struct waits *waits, uint32_t kernel_tid, const struct task_id *waker,
                 int64_t time_ns) {
    if (!kernel_tid)
        return;
    if (waker && map_get(&waits->threads_by_tid, waker->tid))
        map_put(&waits->wakers_by_kernel_tid, kernel_tid,
                tasks_thread_at(waits->tasks, *waker, time_ns));
    else
        map_remove(&waits->wakers_by_kernel_tid, kernel_tid);
}

bool waits_take_ended(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns,
                      struct trace_wait *row) {
    struct thread_state *state = state_of(waits, task);
    bool was_waiting = state->is_waiting;
    if (was_waiting)
        *row = end_wait(waits, state, cpu, time_ns);
    state->is_waiting = false;
    state->since_ns = time_ns;
    state->stack = (struct unwound_stack){0};
    return was_waiting;
}

void waits_switched_in(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns) {
    struct trace_wait row;
    if (waits_take_ended(waits, task, cpu, time_ns, &row))
        trace_writer_add(waits->writer, TRACE_WAITS, &row);
}

void waits_write_open(const struct waits *waits, struct trace_writer *writer, int64_t time_ns) {
    MAP_EACH (entry, &waits->threads_by_tid) {
        const struct thread_state *state = (void *)(uintptr_t)entry->value;
        if (!state->is_waiting)
            continue;
        struct trace_wait row = wait_until(waits, state, time_ns);
        trace_writer_add(writer, TRACE_WAITS, &row);
    }
}

void waits_finish(struct waits *waits, int64_t time_ns) {
    waits_write_open(waits, waits->writer, time_ns);
    MAP_EACH (entry, &waits->threads_by_tid)
        free((void *)(uintptr_t)entry->value);
    map_free(&waits->threads_by_tid);
    map_free(&waits->wakers_by_kernel_tid);
}
