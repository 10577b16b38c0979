// Notices the end of processes whose parents do not tell. Needs the lock of `tasks`.
#pragma once

#include "record/tasks/book.h"

void watches_add(struct tasks *tasks, struct process *process, int64_t now_ns);
void watches_check(struct tasks *tasks, int64_t now_ns);
void watches_free(struct tasks *tasks);
