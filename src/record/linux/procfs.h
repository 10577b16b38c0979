// What /proc says of a task, beyond task_facts.h.
#pragma once

#include "base/array.h"
#include "record/tasks/task_facts.h"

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
