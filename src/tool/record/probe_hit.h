// What the kernel reports of a probe that could not be patched in.
#pragma once

#include "record/tasks/tasks.h"
#include "wire/probes.h"

// A place that has a uprobe. It lasts as long as the recording, and its texts too.
struct probe_point {
    enum { POINT_ENTRY, POINT_EXIT, POINT_MARK } kind;
    uint32_t number; // of the probe, from 1: the same for a function's entry and exits
    const char *symbol, *signature;
    const char *frame_name, *span; // or NULL
    enum wire_mark_step step;
    bool is_reentered; // the function loops back to its entry
};

struct probe_hit {
    const struct probe_point *point;
    struct task_id task;
    uint64_t clock_ns; // as os_clock_ns()
    uint64_t stack_pointer, return_address;
    const char *packed;
};
