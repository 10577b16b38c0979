// The code between a caller and a hooked function. trampolines.S has it.
//
// A call reaches the stub of its hook, which has calls_enter() choose a landing. The landing takes
// the place of the return address, so the stack arguments stay where they are, and afterwards goes
// through calls_leave() back to the caller. Each landing serves one call site for good. So a call
// in progress owns nothing, and may be left by any means or go on in another thread.
#pragma once

#define ARCH_STUBS 32768
#define ARCH_STUB_BYTES 16
#define ARCH_HOOK_BYTES 64
#define ARCH_LANDINGS 32768
#define ARCH_TAIL_LANDINGS 4096 // after those: for calls whose return address is a landing
#define ARCH_LANDING_BYTES 16
#define ARCH_SITE_BYTES 32

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>

enum { ARCH_INTEGER_ARGUMENTS = 6, ARCH_REAL_ARGUMENTS = 8 };

// The registers, as they are put back. Vector registers are only copied here, so C code that runs
// in a call must leave them alone or go through arch_keeping_vectors().
struct arch_call {
    uint64_t integers[ARCH_INTEGER_ARGUMENTS];
    uint64_t result, scratch;
    uint64_t reals[ARCH_REAL_ARGUMENTS]; // at a return only the first
    uint64_t landing;                    // calls_enter() sets it; 0 jumps straight to the target
    uint64_t return_address;
    uint64_t stack[];
};

// Where a landing's callee has its return address, by the CFA that the landing claims.
static inline uint64_t *arch_return_slot(uint64_t cfa) {
    return (uint64_t *)(cfa - 1) - 1;
}

#pragma GCC visibility push(hidden)
// Stub N passes the Nth hook of `calls_hooks`, and landing N the Nth site of `calls_sites`.
extern const char arch_stubs[], arch_landings[];

// Calls `work`. What the vector registers hold of arguments and results survives it.
void arch_keeping_vectors(void (*work)(void *context), void *context);
// Must come before the first use of that.
void arch_trampolines_start(void);
// Calls `function` so that it returns through `exit`, which is a return instruction.
void *arch_call_through(void *first, const void *second, const void *third, uint64_t function,
                        const void *exit);
#pragma GCC visibility pop
#endif
