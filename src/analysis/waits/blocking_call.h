// Reads from a wait's stack what the program called, and from where.
#pragma once

#include "trace/reader.h"

struct blocking_call {
    const char *name;    // the function of libc, or else of the kernel, that was entered; or NULL
    uint32_t caller;     // the rest of the stack, from the program's own code on; or 0
    bool awaits_work;    // it is a call in which a thread with nothing to do would wait
    bool may_await_work; // it is a sleep, or a read that is not known to wait for a disk
};

struct blocking_call blocking_call_of(const struct trace *trace, uint32_t stack);
