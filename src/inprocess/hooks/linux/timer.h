// Samples that threads take of themselves.
#pragma once

#include <stdbool.h>

// For a process that has an interpreter: the calling thread and all new ones get ready to say what
// they run.
void timer_serve_scripts(void);

struct thread_start {
    void *(*routine)(void *); // C11's returns an int, which travels the same way
    void *argument;
};

// What a new thread must start in to be sampled, which may be `start` itself.
struct thread_start timer_wrap(struct thread_start start);
// For a thread that could not be made.
void timer_unwrap(struct thread_start wrapped);
