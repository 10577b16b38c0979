// A hooked call, as trampolines.S lays it out.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { ARCH_INTEGER_ARGUMENTS = 6, ARCH_REAL_ARGUMENTS = 8, ARCH_ARGUMENTS_KEEP_POSITION = 0 };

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

// Where a landing's callee has its return address, by the CFA or the stack pointer that the landing
// claims. Both are a little too high.
static inline uint64_t *arch_return_slot(uint64_t claimed) {
    return (uint64_t *)(claimed - claimed % sizeof(uint64_t)) - 1;
}

// The landings' unwind rules suit every kernel. aarch64/call.h says what this is for.
static inline size_t arch_landing_rule_change(const uint8_t *built, const uint8_t *wanted) {
    (void)built, (void)wanted;
    return 0;
}
