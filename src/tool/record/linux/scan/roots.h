// The memory in which a pointer keeps a block reachable, whatever else is.
#pragma once

#include "os/linux/exit_state.h"
#include "record/linux/scan/block_index.h"
#include "record/linux/scan/layout.h"
#include "record/linux/stopping.h"

struct paused_process {
    struct task_id task; // the thread that exits
    struct exit_state state;
    uint64_t stack_start; // the lowest word of that thread's stack that is the program's
    struct stopped_threads others;
    struct layout layout;
    struct heap_inventory *inventory;
};

// Both are tidy, and neither has any of the blocks or mappings that were recorded.
struct roots {
    struct spans plain;
    struct spans with_allocator; // where glibc's malloc may keep its own pointers too
};

struct roots roots_find(const struct paused_process *process, const struct block_index *blocks);
// The addresses of a pool's blocks, tidy. With NULL there are none.
struct spans spans_of_blocks(const struct pool_inventory *pool);
