// Keeps a process's command up to date: a server's workers write a title over their arguments.
// Needs the lock of `tasks`, and the kernel's reports.
#pragma once

#include "record/tasks/registry.h"

void titles_read(struct tasks *tasks, struct process *process);
// Reads those that are due, less often as a process gets older. It releases the lock meanwhile.
void titles_renew(struct tasks *tasks);
// Takes what has been read. The kernel's reports must have come up to that time.
void titles_settle(struct tasks *tasks, int64_t until_ns);
