// Stops the threads of a process with ptrace. All of this is for one thread of the recorder, which
// must then end: only that lets go of a thread that never came to a stop.
#pragma once

#include "base/array.h"
#include "record/linux/procfs.h"

#include <sys/user.h>

struct stopped_thread {
    uint32_t tid;
    int signal;     // that it was about to get
    bool is_halted; // by job control
    uint64_t stack_start, thread_pointer;
    struct user_regs_struct registers; // with which it goes on
};

// Zero-initialised it is empty.
struct stopped_threads {
    ARRAY(struct stopped_thread) all;
    ARRAY(uint64_t) registers; // of them all, with the vector registers
    // Not to wait for threads in a system call that cannot be interrupted, which stop as it ends.
    bool omits_uninterruptible;
    bool was_refused;
};

// Stops all threads but `task`, whose tid may be 0. Returns why that failed, or NULL.
const char *threads_stop(struct stopped_threads *threads, struct task_id task);
// Lets all go on but `kept`, which may be NULL. They stay listed.
void threads_resume(struct stopped_threads *threads, const struct stopped_thread *kept);
// Lets all go on, and empties the list.
void threads_release(struct stopped_threads *threads);
// The same, but the process first gets a moment to exit and take them along.
void threads_let_go(struct stopped_threads *threads);

// These give false, or 0 bytes, unless the thread has stopped.
size_t thread_get_registers(uint32_t tid, uintptr_t note, void *registers, size_t size);
bool thread_set_registers(uint32_t tid, uintptr_t note, const void *registers, size_t size);

// A stop makes a few calls fail, such as epoll_wait. This has the thread make its call again. Each
// processor's folder in patching/ provides it. `before` is where it was blocked, if the processor
// needs that.
void thread_restart_call(struct task_id task, struct stopped_thread *thread,
                         const struct procfs_place *before);
