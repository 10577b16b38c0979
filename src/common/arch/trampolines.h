// The code between a caller and a hooked function. Each processor's trampolines.S has it.
//
// A call reaches the stub of its hook, which has calls_enter() choose a landing. The landing takes
// the place of the return address, so the stack arguments stay where they are, and afterwards goes
// through calls_leave() back to the caller. Each landing serves one call site for good. So a call
// in progress owns nothing, and may be left by any means or go on in another thread.
#pragma once

#include "landing_size.h"

#define ARCH_STUBS 32768
#ifdef WEFT_ATTACHED // which has only probes, and is copied for each process
#define ARCH_BUILT_STUBS 0
#else
#define ARCH_BUILT_STUBS ARCH_STUBS
#endif
#define ARCH_STUB_BYTES 16
#define ARCH_HOOK_BYTES 64
#define ARCH_LANDINGS 32768
#define ARCH_TAIL_LANDINGS 4096 // after those: for calls whose return address is a landing
#define ARCH_SITE_BYTES 32
#define ARCH_VECTOR_BYTES 2688 // the most that any processor keeps

#ifndef __ASSEMBLER__
#include "call.h"

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)
// Stub N passes the Nth hook of `calls_hooks`, and landing N the Nth site of `calls_sites`.
extern const char arch_stubs[], arch_landings[];

// Calls `work`. What the vector registers hold of arguments and results survives it in `area`,
// which has ARCH_VECTOR_BYTES and is aligned to 64.
void arch_keeping_vectors(void (*work)(void *context), void *context, void *area);
// Must come before the first use of that.
void arch_trampolines_start(void);
// From then on it keeps all of them, as probes need.
void arch_keep_all_vectors(void);
// Where the code of a probe jumps with its hook, and what that of a mark calls. The recorder writes
// that code.
extern const char arch_probe_entrance[], arch_mark_entrance[];
// Calls `function` so that it returns through `exit`, which arch_find_return() gave.
void *arch_call_through(void *first, const void *second, const void *third, uint64_t function,
                        const void *exit);
#pragma GCC visibility pop
#endif
