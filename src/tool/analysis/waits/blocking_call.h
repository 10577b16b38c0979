// Reads from a wait's stack what the program called, from where, and what for.
#pragma once

#include "trace/reader.h"

// What the call waits for, as far as names tell. Those after AWAITS_FUTEX are usual ways to await
// work.
enum awaited {
    AWAITS_OTHER, // a disk, a page, room to write, the GL driver, or nobody knows
    AWAITS_LOCK,
    AWAITS_FUTEX,     // of the program's own making
    AWAITS_SEMAPHORE, // either of these two may serve as a lock
    AWAITS_CONDITION,
    AWAITS_INPUT,
    AWAITS_CALLER,     // a connection or a signal
    AWAITS_END,        // of a thread or a child
    AWAITS_COMPLETION, // of asynchronous I/O, of which there may be none
    AWAITS_MAYBE_WORK, // a sleep, or a read that may be a disk's
};

struct blocking_call {
    const char *name; // the function of libc, or else of the kernel, that was entered; or NULL
    uint32_t caller;  // the rest of the stack, from the program's own code on; or 0
    enum awaited awaited;
    const char *purpose; // such as "disk" or "row lock", or NULL
    bool is_known_lock;  // a well-known function has given the purpose
    bool is_known_idle;  // a language's scheduler or the allocator has no work for the thread
    bool is_in_task;     // as peer_work.h finds; only idleness_point_of() knows
    // `caller` without the plumbing: from that function on, or else past the language's library.
    uint32_t telling_caller;
};

struct blocking_call blocking_call_of(const struct trace *trace, uint32_t stack);
