// A hooked call, as trampolines.S lays it out. x86_64/call.h says what the members are for.
#pragma once

#include <stdint.h>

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
