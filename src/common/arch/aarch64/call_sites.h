// Reads the instruction before a return address, as x86_64's file does.
#pragma once

#include "instructions.h"
#include "registers.h"

enum { ARCH_CALL_BYTES = A64_BYTES, ARCH_STUB_BYTES = 2 * A64_BYTES };

struct arch_call_site {
    bool is_call;
    uint64_t target;
};

static inline struct arch_call_site arch_call_before(const uint8_t code[ARCH_CALL_BYTES],
                                                     uint64_t address) {
    uint32_t instruction = a64_at(code);
    if (instruction >> 26 == 0x25) // bl
        return (struct arch_call_site){true, address - A64_BYTES +
                                                 a64_signed_field(instruction, 0, 26) * A64_BYTES};
    return (struct arch_call_site){.is_call = (instruction & 0xfffffc1f) == 0xd63f0000}; // blr
}

// An entry of the PLT starts with an adrp into x16.
static inline bool arch_is_stub(const uint8_t code[ARCH_STUB_BYTES]) {
    uint32_t first = a64_at(code + (a64_at(code) == A64_BTI_C ? A64_BYTES : 0));
    return a64_is_adrp(first) && a64_field(first, 0, 5) == 16;
}
