// The stubs through which a module calls other modules.
#pragma once

#include "instructions.h"

#include <elf.h>

enum {
    ARCH_ELF_MACHINE = EM_AARCH64,
    ARCH_PLT_ALIGNMENT = 8,
    ARCH_PLT_LONGEST_STUB = 24,
    ARCH_RELOCATION_IFUNC = R_AARCH64_IRELATIVE,
};

// The address of the GOT slot that the stub at `address` jumps through, or 0 if it is no stub.
static inline uint64_t arch_plt_slot(const uint8_t *code, size_t size, uint64_t address) {
    size_t at = size >= A64_BYTES && a64_at(code) == A64_BTI_C ? A64_BYTES : 0;
    if (size - at < 2 * A64_BYTES)
        return 0;
    uint32_t adrp = a64_at(code + at), load = a64_at(code + at + A64_BYTES);
    bool is_stub = a64_is_adrp(adrp) && a64_field(adrp, 0, 5) == 16 &&
                   a64_completes(load, 0xf9400000, adrp); // ldr x17, [x16, offset]
    return is_stub ? a64_address(adrp, address + at) + a64_field(load, 10, 12) * 8 : 0;
}
