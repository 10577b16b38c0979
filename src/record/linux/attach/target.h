// The running process that a recording attaches to.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct target {
    uint32_t pid;
    int pidfd; // readable once the process has ended
    int claim; // locked if this recorder alone may invite the process's runtime
    char *command;
};

// Fails unless the user may debug the process. Close it either way.
bool target_open(struct target *target, uint32_t pid, struct error *error);
void target_close(struct target *target);

// A descriptor of the memory of its present program, or -1.
int target_open_memory(const struct target *target);
// False if another recorder has done so, and is still at work.
bool target_claim(const struct target *target);
// Whether a thread has a seccomp filter that the recorder itself lacks.
bool target_has_own_filter(const struct target *target);

// Moves the calling thread to the process's network namespace if it may, so that the process can
// reach the sockets that it opens. Pass what this returns to the next.
int target_enter_network(const struct target *target);
void target_leave_network(int own);
