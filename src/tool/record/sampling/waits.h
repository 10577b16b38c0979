// Pairs the kernel's context switches into rows of the waits table. Report them in order of time.
// One thread at a time.
#pragma once

#include "record/stacks/stacks.h"
#include "record/tasks/tasks.h"

// Start it zero-initialised, with `writer` and `tasks` set.
struct waits {
    struct trace_writer *writer;
    struct tasks *tasks;
    struct script_stacks *scripts; // through which ended waits go, or NULL
    struct map threads_by_tid;
    // Tracepoints number threads as the initial pid namespace does, which may not be ours.
    struct map wakers_by_kernel_tid, wakeup_times_by_kernel_tid;
    int64_t running_ns; // of all threads, up to their last switch or their exit
};

// A stretch off the CPU, which becomes two rows if its wake-up is known.
struct switched_wait {
    struct trace_wait row;
    int64_t woken_ns; // or 0
};
void switched_wait_write(const struct switched_wait *wait, struct trace_writer *writer);

// A new thread waits for its first turn on a CPU. `creator` is a thread's id, or 0.
void waits_thread_created(struct waits *waits, struct task_id task, uint32_t creator,
                          int64_t time_ns);
// The thread goes on under its process's id, on that CPU.
void waits_thread_execed(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns);
// Returns how long it has run.
int64_t waits_thread_exited(struct waits *waits, uint32_t tid, int64_t time_ns);

// The stack of the switch that follows. `kernel_tid` is 0 if it is not known.
void waits_switching(struct waits *waits, struct task_id task, uint32_t kernel_tid,
                     struct unwound_stack stack);
void waits_switched_out(struct waits *waits, struct task_id task, bool preempted, int64_t time_ns);
// `waker` is NULL for an interrupt, and may be outside the recording.
void waits_woken(struct waits *waits, uint32_t kernel_tid, const struct task_id *waker,
                 int64_t time_ns);
void waits_switched_in(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns);
// The same for a source whose stack comes after the switch: it gets the row, to complete and
// write. False if no wait ended.
bool waits_take_ended(struct waits *waits, struct task_id task, uint32_t cpu, int64_t time_ns,
                      struct switched_wait *wait);

// What a look at a blocked thread from outside has shown.
struct inspection {
    int64_t time_ns; // after the look. It counts only if the wait has lasted beyond that.
    struct unwound_stack stack;
    uint64_t lock; // its address, or 0
    uint32_t lock_site, lock_owner;
};
// For each thread that is blocked. `inspection` is blank, or that of an earlier look at this wait.
typedef void waits_inspector(void *context, struct task_id task, bool has_stack,
                             struct inspection *inspection);
void waits_inspect(struct waits *waits, waits_inspector *inspect, void *context);
bool waits_knows_thread(const struct waits *waits, uint32_t tid);

// Both write the waits that have not ended by that time. The second also frees everything.
void waits_write_open(const struct waits *waits, struct trace_writer *writer, int64_t time_ns);
void waits_finish(struct waits *waits, int64_t time_ns);
