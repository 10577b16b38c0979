// What /proc says of a task, beyond task_facts.h.
#pragma once

#include "base/array.h"
#include "record/stacks/code_mapping.h"
#include "record/tasks/task_facts.h"

#include <stdio.h>

struct procfs_stat {
    char state; // as ps shows it
    uint32_t parent, threads;
    uint64_t start_ticks;
    uint64_t children_ticks[2]; // of CPU time, in user mode and in the kernel
};

bool procfs_read_stat(struct task_id task, struct procfs_stat *stat);
bool procfs_is_runnable(struct task_id task);

struct procfs_place {
    uint64_t sp, ip;
    int64_t call; // the system call's number, or -1 outside one
    uint64_t arguments[6];
};

// False if it is not blocked, or the user may not debug it.
bool procfs_blocked_at(struct task_id task, struct procfs_place *place);
struct procfs_memory {
    int64_t anonymous, files, shared, swapped; // in bytes; all but the last are resident
};

// False if it has ended, or is part of the kernel.
bool procfs_read_memory(uint32_t pid, struct procfs_memory *memory);
// Whether the signal has a handler.
bool procfs_catches(struct task_id task, int signal);
bool procfs_shares_mounts(uint32_t pid);
bool procfs_has_shadow_stack(struct task_id task);
// False for a zombie too.
bool procfs_is_alive(struct task_id task);

struct tids {
    uint32_t *items; // the oldest first; release with ARRAY_FREE()
    size_t count, capacity;
};

struct tids procfs_threads(uint32_t pid);
struct tids procfs_processes(void);

// These give 0 if it is not known.
uint32_t procfs_process_of(uint32_t tid);
// The pid by which the process knows itself.
uint32_t procfs_inner_pid(uint32_t pid);
uint32_t procfs_user(uint32_t pid);
// As getauxval() in a 64-bit process.
uint64_t procfs_auxiliary(uint32_t pid, uint64_t type);
// Strict mode counts as more than any number of filters.
uint32_t procfs_seccomp_filters(struct task_id task);

// Steps through a process's mappings: none, if it is gone or may not be looked at.
struct procfs_maps {
    struct code_mapping mapping; // whether or not it is executable; its path lasts for this step
    char permissions[5];         // such as "r-xp"

    FILE *file;
    char *line;
    size_t capacity;
};

struct procfs_maps procfs_maps_open(uint32_t pid);
bool procfs_maps_next(struct procfs_maps *maps);
void procfs_maps_close(struct procfs_maps *maps);

// The children of the calling process's first thread, which orphans become. Release with
// ARRAY_FREE().
struct tids procfs_own_children(void);
