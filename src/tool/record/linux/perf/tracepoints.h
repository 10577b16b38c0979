// Looks up the scheduler's tracepoints, which tell who wakes a thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tracepoints {
    uint64_t switch_id, waking_id; // of sched_switch and sched_waking
    uint32_t woken_offset;         // of the woken thread's id in the data of sched_waking
};

// False if the kernel lacks them, or the user may not read tracefs.
bool tracepoints_find(struct tracepoints *tracepoints);
// Of any, such as "syscalls:sys_enter_read"; or 0.
uint64_t tracepoint_id(const char *name);
