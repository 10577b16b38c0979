// A hooked call, as trampolines.S lays it out. x86_64/call.h says what the members are for.
#pragma once

#include "registers.h"

enum { ARCH_INTEGER_ARGUMENTS = 8, ARCH_REAL_ARGUMENTS = 8, ARCH_ARGUMENTS_KEEP_POSITION = 0 };

struct arch_call {
    uint64_t integers[ARCH_INTEGER_ARGUMENTS];
    uint64_t result, padding;
    uint64_t scratch[2]; // x8 and x16
    uint64_t reals[ARCH_REAL_ARGUMENTS];
    uint64_t landing;
    uint64_t return_address; // from x30, and back into it
    uint64_t stack[];
};

// The landings' unwind rules take the signature off an address by two shifts, whose counts suit
// addresses of 48 bits. Gives those bytes, and what they must be with this kernel. 0 if they are
// right.
static inline size_t arch_landing_rule_change(uint8_t built[static 8], uint8_t wanted[static 8]) {
    enum { LITERAL = 0x30 };
    const uint8_t shifts[] = {0x8e, 0, LITERAL + 16, 0x24, LITERAL + 16, 0x25};
    int count = __builtin_clzll(arch_return_address((UINT64_C(1) << 55) - 1));
    __builtin_memcpy(built, shifts, sizeof shifts);
    __builtin_memcpy(wanted, shifts, sizeof shifts);
    wanted[2] = wanted[4] = (uint8_t)(LITERAL + count);
    return count == 16 ? 0 : sizeof shifts;
}
