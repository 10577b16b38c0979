// What a wait's stack says of what it was for.
#pragma once

#include "trace/reader.h"

struct wait_meaning {
    bool is_known; // the rest has been worked out
    bool is_lock, is_condition;
    bool is_in_gl, is_in_vulkan; // the first goes with the second
    bool is_kernels_own;         // a fault or a lock of the kernel's, which any call may run into
    enum trace_wait_kind kind;
    const char *lock_kind; // such as "row lock", or NULL
};

// The trace keeps the answers.
const struct wait_meaning *wait_meaning_of(struct trace *trace, uint32_t stack);

// Otherwise a hook knows better than a stack.
static inline enum trace_wait_kind wait_kind_of(struct trace *trace,
                                                const struct trace_wait *wait) {
    const struct wait_meaning *meaning = wait_meaning_of(trace, wait->stack);
    return wait->kind && wait->kind < WAIT_KINDS && !meaning->is_kernels_own ? wait->kind
                                                                             : meaning->kind;
}
