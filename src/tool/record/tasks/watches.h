// Notices the end of processes whose parents do not tell. Needs the lock of `tasks`.
//
// An end is stamped after it is seen. The earliest account counts, so one that was stamped before
// a preemption would cut the process short.
#pragma once

#include "record/tasks/registry.h"

void watches_add(struct tasks *tasks, struct process *process);
void watches_check(struct tasks *tasks);
void watches_free(struct tasks *tasks);
// Ends the process with a status as the system gives it to a parent.
void watches_reap(struct tasks *tasks, struct process *process, uint32_t status, int64_t time_ns);
