// The relocations and the few instructions that are looked for in other modules.
#pragma once

#include "landing_size.h"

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

// Whether a function ends in a jump back into itself, and nothing in it reads as a way out.
static inline bool arch_is_endless_loop(const uint8_t *code, size_t size) {
    enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb, INDIRECT = 0xff, NEAR_BYTES = 1 << 20 };
    for (size_t at = 0; at < size; at++) {
        uint64_t address = arch_branch_at(code + at, size - at, at).address;
        bool is_jump_out = (code[at] == JUMP && address >= size) ||
                           (code[at] == INDIRECT && at + 1 < size && (code[at + 1] & 0x38) == 0x20);
        if (code[at] == 0xc3 || is_jump_out)
            return false;
        // The displacement of what is surely a call may hold any bytes.
        at += code[at] == CALL && address && address + NEAR_BYTES < 2 * NEAR_BYTES ? 4 : 0;
    }
    return (size >= 2 && code[size - 2] == SHORT_JUMP &&
            size + (size_t)(int8_t)code[size - 1] < size) ||
           (size >= 5 && code[size - 5] == JUMP &&
            (uint64_t)arch_reach(code + size - 5, 5) + size - 5 < size);
}

enum { ARCH_FETCHED_BYTES = 16 }; // the processor sees such an aligned block change at once

// Whether a patch's jump can be replaced while other threads run.
static inline bool arch_can_swap_jump(uint64_t place) {
    return place % ARCH_FETCHED_BYTES + ARCH_JUMP_BYTES <= ARCH_FETCHED_BYTES;
}

static inline void arch_swap_jump(uint64_t place, const uint8_t *code) {
    struct __attribute__((packed)) unaligned {
        uint64_t word;
    };
    uint64_t word, last_word = (place | (ARCH_FETCHED_BYTES - 1)) + 1 - sizeof word;
    uint64_t start = place < last_word ? place : last_word;
    memcpy(&word, (const void *)start, sizeof word);
    memcpy((char *)&word + (place - start), code, ARCH_JUMP_BYTES);
    ((volatile struct unaligned *)start)->word = word;
}
