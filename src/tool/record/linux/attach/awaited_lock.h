// Which of glibc's locks a blocked thread waits for, which is read without waking it.
#pragma once

#include "record/stacks/address_space.h"
#include "record/tasks/tasks.h"

struct awaited_lock {
    uint64_t address;
    struct task_id owner; // 0 if it has ended, or cannot be told
};

// False unless it waits without a time limit for a mutex, or for a read-write lock's writer.
bool awaited_lock_find(struct task_id task, struct awaited_lock *lock);
// False unless the address lies in the variables of a module.
bool awaited_lock_place(uint32_t pid, const struct address_space *space, uint64_t address,
                        struct code_place *place);
