// The GL calls that mean more than a call: lookups, swaps, debug groups, and what GPU times need.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

// `gl_call` is the GL call that a thread is in. Those that the driver makes meanwhile are not the
// program's.
struct gl_progress {
    const uint64_t *frame;      // NULL outside one
    uint64_t landing;           // or the return address, where there are none
    uint64_t argument, display; // that gl_after() needs
    uint64_t groups;            // the thread's open debug groups
};

// What a swap with these arguments shows. Each system has its own.
uint64_t gl_window_of(const struct hook *swap, const uint64_t *arguments);

// Each takes the `struct hooked_call` of a hook that has a role.
void gl_before(void *context);
void gl_after(void *context);

#pragma GCC visibility pop
