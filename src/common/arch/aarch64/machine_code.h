// The relocations and instructions that are looked for in other modules, as x86_64's file has them.
#pragma once

#include "instructions.h"

#include <elf.h>

enum {
    ARCH_RELOCATION_CALL = R_AARCH64_JUMP_SLOT,
    ARCH_RELOCATION_GOT = R_AARCH64_GLOB_DAT,
    ARCH_RELOCATION_POINTER = R_AARCH64_ABS64,
    ARCH_RELOCATION_COPY = R_AARCH64_COPY,
};

// A bare `ret` would return to itself, so this finds a whole epilogue. _init and _fini have one.
static inline const void *arch_find_return(const void *code, size_t size) {
    for (size_t at = 0; at + 2 * A64_BYTES <= size; at += A64_BYTES) {
        const uint8_t *pop = (const uint8_t *)code + at, *last = pop + A64_BYTES;
        last += a64_at(last) == A64_AUTIASP && at + 3 * A64_BYTES <= size ? A64_BYTES : 0;
        if (a64_at(pop) == A64_POP_FRAME && a64_at(last) == A64_RET)
            return pop;
    }
    return NULL;
}

static inline uint64_t arch_next_taken_address(const uint8_t **next, const uint8_t *end) {
    enum { FURTHEST_ADD = 32 * A64_BYTES };
    while (end - *next >= A64_BYTES) {
        const uint8_t *at = *next;
        uint32_t first = a64_at(at);
        *next += A64_BYTES;
        if (a64_is_adr(first))
            return a64_address(first, (uintptr_t)at);
        for (const uint8_t *add = *next;
             a64_is_adrp(first) && end - add >= A64_BYTES && add - at <= FURTHEST_ADD;
             add += A64_BYTES)
            if (a64_completes(a64_at(add), 0x91000000, first))
                return a64_address(first, (uintptr_t)at) + a64_field(a64_at(add), 10, 12);
    }
    return 0;
}

struct arch_branch {
    uint64_t address;
    bool is_indirect;
};

// Finds `b` and `bl`.
static inline struct arch_branch arch_branch_at(const uint8_t *code, size_t size,
                                                uint64_t address) {
    if (size < A64_BYTES || address % A64_BYTES || (a64_at(code) & 0x7c000000) != 0x14000000)
        return (struct arch_branch){0};
    return (struct arch_branch){address + a64_signed_field(a64_at(code), 0, 26) * A64_BYTES, false};
}

static inline bool arch_is_endless_loop(const uint8_t *code, size_t size) {
    bool is_jump = false;
    for (size_t at = 0; at + A64_BYTES <= size; at += A64_BYTES) {
        uint32_t instruction = a64_at(code + at);
        is_jump = instruction >> 26 == 5;
        bool is_br_or_ret = (instruction & 0xfe200000) == 0xd6000000;
        if (is_br_or_ret || (is_jump && arch_branch_at(code + at, size - at, at).address >= size))
            return false;
    }
    return is_jump;
}

static inline bool arch_can_swap_jump(uint64_t place) {
    return place % A64_BYTES == 0;
}

static inline void arch_swap_jump(uint64_t place, const uint8_t *code) {
    __atomic_store_n((uint32_t *)place, a64_at(code), __ATOMIC_RELAXED);
    __builtin___clear_cache((char *)place, (char *)place + A64_BYTES);
}
