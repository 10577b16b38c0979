// Tells the hooks behind patched functions whether to record. See wire/patches.h.
#pragma once

#include "hooks/services.h"
#include "wire/patches.h"

HOOK extern struct wire_patching weft_patching;

#pragma GCC visibility push(hidden)

extern THREAD_VARIABLE uint64_t gate_seen_state;
extern struct recorder_signs gate_signs;

// Starts the round or ends it, as far as that is due.
bool gate_catch_up(void);

// Before any thread records in a round. Each library defines it.
void gate_forget_last_round(void);

static inline bool gate_stays_open(void) {
    // Acquire: pairs with the store that turns a round on, and shows `gate_signs`.
    return __atomic_load_n(&weft_patching.state, __ATOMIC_ACQUIRE) == gate_seen_state &&
           recorder_signs_hold(&gate_signs);
}

// If not, a hook only calls the real function.
static inline bool gate_is_open(void) {
    return LIKELY(gate_stays_open()) || gate_catch_up();
}

// Whether a call from there is the allocator's own.
static inline bool patching_is_allocators_code(const void *address) {
    for (int i = 0; i < WIRE_ALLOCATOR_RANGES && weft_patching.allocator_code[i].size; i++)
        if ((uintptr_t)address - weft_patching.allocator_code[i].start <
            weft_patching.allocator_code[i].size)
            return true;
    return false;
}

// In a forked child, which lacks the thread that may have been starting or ending a round.
void gate_after_fork(void);

#pragma GCC visibility pop
