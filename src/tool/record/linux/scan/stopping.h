// Stops the other threads of a process with ptrace. All of this is for one thread of the recorder,
// which must then end: only that lets go of a thread that never came to a stop.
#pragma once

#include "base/array.h"
#include "record/tasks/task_facts.h"

struct stopped_thread {
    uint32_t tid;
    int signal; // that it was about to get
    uint64_t stack_start, thread_pointer;
};

// Zero-initialised it is empty.
struct stopped_threads {
    ARRAY(struct stopped_thread) all;
    ARRAY(uint64_t) registers; // of them all
};

// Stops all threads but `task`. Returns why that failed, or NULL.
const char *threads_stop(struct stopped_threads *threads, struct task_id task);
// The process first gets a moment to exit and take them along.
void threads_let_go(struct stopped_threads *threads);
