// A running process that a recording attaches to.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Fails unless it is a process that the user may debug.
bool target_check(uint32_t pid, struct error *error);

// A descriptor of the memory of its present program, or -1.
int target_open_memory(uint32_t pid);
// While that descriptor is open, this recorder alone invites the process's runtime. -1 with `errno`
// EWOULDBLOCK if another has it.
int target_claim(uint32_t pid);
// Whether a thread has a seccomp filter that the recorder itself lacks.
bool target_has_own_filter(uint32_t pid);

// Moves the calling thread to the process's network namespace if it may, so that the process can
// reach the sockets that it opens. Pass what this returns to the next.
int target_enter_network(uint32_t pid);
void target_leave_network(int own);
