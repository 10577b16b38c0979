// Waits for locks, each with the thread that kept it waiting.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

// Of the threads that released the lock during the wait, the holder is the one that ended the
// longest stretch of it. If the wait gave up or never ended, whoever had the lock at its start
// counts for the rest.
struct lock_wait {
    int64_t start_ns, dur_ns;
    uint32_t thread, process;
    uint64_t lock;    // its address in that process
    uint64_t object;  // if it is a futex or a semaphore, and else 0
    const char *name; // "" unless the program or a symbol gave one
    uint32_t stack;
    bool acquired;
    bool changed_hands;    // it was released during the wait
    uint32_t holder;       // or 0
    uint32_t holder_stack; // at which it released the lock, or 0
    uint32_t taken_at;     // a stack of the one call with which it had taken the lock, or 0
};

struct lock_waits {
    struct lock_wait *items; // in order of start; release with ARRAY_FREE()
    size_t count, capacity;
};

// Those that touch the filter's range, whole. Their holders may be any thread.
struct lock_waits lock_waits_load(struct trace *trace, const struct trace_filter *filter);

// The two steps of that, for a choice of waits.
struct lock_wait lock_wait_of(const struct trace *trace, const struct trace_lock_wait *row);
void lock_waits_find_holders(struct trace *trace, struct lock_waits *waits);
