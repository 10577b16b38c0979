// The fields of the few instructions that are looked for.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define A64_RET UINT32_C(0xd65f03c0)
#define A64_BTI_C UINT32_C(0xd503245f)
#define A64_AUTIASP UINT32_C(0xd50323bf)
#define A64_POP_FRAME UINT32_C(0xa8c17bfd) // ldp x29, x30, [sp], 16

enum { A64_BYTES = 4 };

static inline uint32_t a64_at(const uint8_t *code) {
    uint32_t instruction;
    memcpy(&instruction, code, sizeof instruction);
    return instruction;
}

static inline uint64_t a64_field(uint32_t instruction, unsigned lowest, unsigned bits) {
    return instruction >> lowest & ((1U << bits) - 1);
}

static inline uint64_t a64_signed_field(uint32_t instruction, unsigned lowest, unsigned bits) {
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (a64_field(instruction, lowest, bits) ^ sign) - sign;
}

static inline bool a64_is_adr(uint32_t instruction) {
    return (instruction & 0x9f000000) == 0x10000000;
}

static inline bool a64_is_adrp(uint32_t instruction) {
    return (instruction & 0x9f000000) == 0x90000000;
}

// What an adr or an adrp at `address` gives.
static inline uint64_t a64_address(uint32_t instruction, uint64_t address) {
    uint64_t offset = a64_signed_field(instruction, 5, 19) << 2 | a64_field(instruction, 29, 2);
    return a64_is_adrp(instruction) ? ((address >> 12) + offset) << 12 : address + offset;
}

// Whether `user` has that opcode, an immediate of 12 bits, and the result of `adrp` for its base.
static inline bool a64_completes(uint32_t user, uint32_t opcode, uint32_t adrp) {
    return (user & 0xffc00000) == opcode && a64_field(user, 5, 5) == a64_field(adrp, 0, 5);
}
