// Takes the stack of another process's thread: suspends it, copies its registers and its stack,
// resumes it, and then unwinds the copy.
#pragma once

#include "record/stacks/stacks.h"
#include "record/windows/sampling/guardian.h"
#include "record/windows/sampling/remote_images.h"

struct remote_thread {
    HANDLE handle;
    uint32_t tid;
    struct remote_images *images;
    uint64_t stack_start, stack_end; // as last found; a fiber has others
    uint64_t last_ip, last_sp;
};

struct look {
    struct unwound_stack stack;
    bool in_kernel;
    bool has_moved; // since the last look
};

// For one thread at a time.
struct stack_taker;

struct stack_taker *stack_taker_create(struct stacks *stacks, struct guardian *guardian);
void stack_taker_destroy(struct stack_taker *taker);
// False if the thread is not running. One in a system call counts as waiting unless it `is_on_cpu`.
bool stack_taker_look(struct stack_taker *taker, struct remote_thread *thread, bool is_on_cpu,
                      struct look *look);
