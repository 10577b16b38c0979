// Unwinds the calling thread's own stack, no further than it has changed since the last time.
#pragma once

#include "os_thread.h"
#include "unwind/frame.h"

// `ip` is a return address, which the word below `sp` holds for as long as the frame is a caller.
// With a link register, that `sp` is not the stack pointer, but lies within the callee's frame.
// An `ip` that is no return address is kept one higher, so the instruction is always the one
// before.
struct live_frame {
    uint64_t ip, sp;
};

// Memory that is known to be readable. Nothing else is read: a fiber's stack has no proper end, and
// hand-written code may describe its frames wrongly. Zero-initialised it is empty.
struct window {
    uint64_t low, high;
};

// A fiber's stack may have made way for another one, which ends elsewhere.
static inline bool window_holds(const struct window *window, uint64_t sp) {
    uint64_t end = os_stack_end(sp);
    return sp - window->low < window->high - window->low && (!end || end == window->high);
}

// False if `sp` is on another stack, where the window has started over.
bool window_bring_into(struct window *window, uint64_t sp);

struct walk {
    struct window *window;             // which holds the start and all of `previous`
    const struct live_frame *previous; // outermost first
    uint32_t kept;            // of those: at first all, in the end the ones that still hold
    struct live_frame *fresh; // gets the frames inside those, innermost first
    uint32_t count, capacity; // the capacity is for both kinds together
    bool is_truncated, changed_stacks;
    bool is_aside; // on a side stack, where it may read the tables
};

// Starts at the caller of `origin`.
void walk_stack(struct walk *walk, const struct arch_registers *origin);
