// Threads as a sampler finds them that is not in step with the runtime's records: it may see a
// thread before or after they do, and need not see them all. So it never ends a process.
#pragma once

#include "record/tasks/tasks.h"

// Returns the thread's id. Call it once for each thread.
uint32_t observed_thread_started(struct tasks *tasks, struct task_id task, int64_t start_ns);
void observed_thread_named(struct tasks *tasks, uint32_t id, const char *name, int64_t time_ns);
void observed_thread_ended(struct tasks *tasks, uint32_t id, int64_t time_ns);
