// Reads the instruction before a return address, to tell what it called.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ARCH_CALL_BYTES = 7, ARCH_STUB_BYTES = 7 };

struct arch_call_site {
    bool is_call;
    uint64_t target; // 0 if it goes through a pointer
};

// The length of an instruction with that ModRM byte and, if it has one, that SIB byte.
static inline unsigned arch_operand_end(uint8_t modrm, uint8_t sib) {
    unsigned mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == 4;
    bool has_no_base = mode == 0 && (has_sib ? sib & 7 : base) == 5;
    return 2 + has_sib + (mode == 1) + 4 * (mode == 2 || has_no_base);
}

// `code` holds the bytes that end at `address`.
static inline struct arch_call_site arch_call_before(const uint8_t code[ARCH_CALL_BYTES],
                                                     uint64_t address) {
    const uint8_t *end = code + ARCH_CALL_BYTES;
    if (end[-5] == 0xe8) {
        int32_t displacement;
        __builtin_memcpy(&displacement, end - sizeof displacement, sizeof displacement);
        return (struct arch_call_site){true, address + (uint64_t)displacement};
    }
    for (const uint8_t *at = code; at + 2 <= end; at++)
        if (at[0] == 0xff && (at[1] & 0x38) == 0x10 &&
            at + arch_operand_end(at[1], at + 2 < end ? at[2] : 0) == end)
            return (struct arch_call_site){.is_call = true};
    return (struct arch_call_site){0};
}

// Whether the code only jumps on through a pointer, as an entry of the PLT does.
static inline bool arch_is_stub(const uint8_t code[ARCH_STUB_BYTES]) {
    code += code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa ? 4 : 0;
    code += code[0] == 0xf2; // bnd
    return code[0] == 0xff && code[1] == 0x25;
}
