// The stack of a thread that is blocked, which is read without waking it.
#pragma once

#include "record/linux/stacks/stack_copy.h"
#include "record/tasks/tasks.h"

// False if it runs, or may not be looked at. Free `copy->memory`.
bool blocked_stack_copy(struct task_id task, struct stack_copy *copy);
