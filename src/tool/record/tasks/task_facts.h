// What the system says of a task, for as long as it lives. Each system's folder provides it.
#pragma once

#include "record/tasks/tasks.h"

enum { TASK_NAME_BYTES = 64 };

struct task_conventions {
    bool first_thread_has_pid;    // as its tid
    bool hooks_tell_names;        // the runtime hears when a thread is named
    uint32_t name_bytes;          // how much of its program's name a thread gets
    const char *mapping_function; // after which the pool of a program's own pages is named
};

extern const struct task_conventions task_conventions;

bool task_name(struct task_id task, char name[TASK_NAME_BYTES]);
// As it reads now: quoted, and to be freed. NULL if the process has ended or is part of the kernel,
// and where a process cannot change it.
char *task_command(uint32_t pid);

// These give 0 if it is not known.
uint32_t task_parent(uint32_t pid);
// Without shared memory, most of which is weft's own.
uint64_t task_resident_bytes(uint32_t pid);
// The recorder's tid for a thread of that process that knows itself as `inner_tid`.
uint32_t task_outer_tid(uint32_t pid, uint32_t inner_tid);
