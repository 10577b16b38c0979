// What /proc says of a task, for as long as it lives.
#pragma once

#include "base/array.h"
#include "record/tasks.h"

enum { PROCFS_NAME_BYTES = 64 };

bool procfs_thread_name(struct task_id task, char name[PROCFS_NAME_BYTES]);
bool procfs_is_runnable(struct task_id task);

struct tids {
    uint32_t *items; // the oldest first; release with ARRAY_FREE()
    size_t count, capacity;
};

struct tids procfs_threads(uint32_t pid);

// These give 0 if it is not known.
uint32_t procfs_process_of(uint32_t tid);
// Strict mode counts as more than any number of filters.
uint32_t procfs_seccomp_filters(struct task_id task);
uint32_t procfs_parent(uint32_t pid);
// Without shared memory, most of which is weft's own.
uint64_t procfs_resident_bytes(uint32_t pid);
// The recorder's tid for a thread of that process that knows itself as `inner_tid`.
uint32_t procfs_outer_tid(uint32_t pid, uint32_t inner_tid);
