// The instructions that lead elsewhere. All have one length, so no disassembler is needed.
#pragma once

#include "instructions.h"

#define A64_NOP UINT32_C(0xd503201f)
#define A64_B UINT32_C(0x14000000)

static inline bool a64_is_b(uint32_t instruction) {
    return instruction >> 26 == 0x05;
}

static inline bool a64_is_bl(uint32_t instruction) {
    return instruction >> 26 == 0x25;
}

// br, blr, ret, and their forms that check a signature.
static inline bool a64_is_indirect(uint32_t instruction) {
    return (instruction & 0xfe000000) == 0xd6000000;
}

// Of those: 0 for br, 1 for blr and 2 for ret.
static inline unsigned a64_indirect_kind(uint32_t instruction) {
    return (unsigned)a64_field(instruction, 21, 2);
}

// How wide the distance of a conditional branch is, or 0.
static inline unsigned a64_conditional_bits(uint32_t instruction) {
    return instruction >> 24 == 0x54 || (instruction & 0x7e000000) == 0x34000000 ? 19
           : (instruction & 0x7e000000) == 0x36000000                            ? 14
                                                                                 : 0;
}

// Of a branch whose destination is in the instruction, and else 0.
static inline uint64_t a64_destination(uint32_t instruction, uint64_t address) {
    unsigned bits = a64_conditional_bits(instruction);
    if (a64_is_b(instruction) || a64_is_bl(instruction))
        return address + a64_signed_field(instruction, 0, 26) * A64_BYTES;
    return bits ? address + a64_signed_field(instruction, 5, bits) * A64_BYTES : 0;
}

// paciasp or pacibsp.
static inline bool a64_signs(uint32_t instruction) {
    return (instruction & ~UINT32_C(0x40)) == 0xd503233f;
}

static inline bool a64_is_bti(uint32_t instruction) {
    return (instruction & ~UINT32_C(0xc0)) == 0xd503241f;
}
