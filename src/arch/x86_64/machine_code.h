// The relocations and the few instructions that are looked for in other modules.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    ARCH_RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    ARCH_RELOCATION_GOT = R_X86_64_GLOB_DAT,
    ARCH_RELOCATION_POINTER = R_X86_64_64,
    ARCH_RELOCATION_COPY = R_X86_64_COPY,
};

// Something that works as a return instruction, or NULL.
static inline const void *arch_find_return(const void *code, size_t size) {
    return memchr(code, 0xc3, size);
}

// Where an instruction that ends in a 32-bit displacement leads, counted from its start.
static inline int64_t arch_reach(const uint8_t *instruction, int length) {
    int32_t displacement;
    memcpy(&displacement, instruction + length - sizeof displacement, sizeof displacement);
    return (int64_t)length + displacement;
}

// Finds the next bytes from `*next` on that read as an instruction that takes an address, and
// returns that address. 0 at the end.
static inline uint64_t arch_next_taken_address(const uint8_t **next, const uint8_t *end) {
    enum { LEA = 0x8d, LEA_BYTES = 6, RIP_MASK = 0xc7, RIP = 5 };
    for (const uint8_t *at; end - *next >= LEA_BYTES &&
                            (at = memchr(*next, LEA, (size_t)(end - *next) - LEA_BYTES + 1));) {
        *next = at + 1;
        if ((at[1] & RIP_MASK) == RIP)
            return (uintptr_t)at + (uint64_t)arch_reach(at, LEA_BYTES);
    }
    return 0;
}

struct arch_branch {
    uint64_t address; // 0 if the bytes are no call or jump
    bool is_indirect; // the address holds the destination
};

// Reads the `size` bytes that are loaded at `address` as a call, or a jump as tail calls have.
static inline struct arch_branch arch_branch_at(const uint8_t *code, size_t size,
                                                uint64_t address) {
    if (size >= 5 && (code[0] == 0xe8 || code[0] == 0xe9))
        return (struct arch_branch){address + (uint64_t)arch_reach(code, 5), false};
    if (size >= 6 && code[0] == 0xff && (code[1] == 0x15 || code[1] == 0x25))
        return (struct arch_branch){address + (uint64_t)arch_reach(code, 6), true};
    return (struct arch_branch){0};
}

// An entry of the PLT has its jump within this many bytes.
enum { ARCH_PLT_JUMP_BYTES = 16 };
