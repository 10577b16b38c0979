// The stubs through which a module calls other modules.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    ARCH_ELF_MACHINE = EM_X86_64,
    ARCH_PLT_ALIGNMENT = 8,
    ARCH_PLT_LONGEST_STUB = 16,
    ARCH_RELOCATION_IFUNC = R_X86_64_IRELATIVE,
};

// The address of the GOT slot that the stub at `address` jumps through, or 0 if it is no stub.
static inline uint64_t arch_plt_slot(const uint8_t *code, size_t size, uint64_t address) {
    size_t at = 0;
    if (size >= 4 && memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) // endbr64
        at += 4;
    if (at < size && code[at] == 0xf2) // bnd
        at++;
    if (size - at < 6 || code[at] != 0xff || code[at + 1] != 0x25) // jmp *displacement(%rip)
        return 0;
    int32_t displacement;
    memcpy(&displacement, code + at + 2, sizeof displacement);
    return address + at + 6 + (uint64_t)displacement;
}
