// USDT probes: see wire/probes.h.
#pragma once

#include "registers.h"
#include "wire/calls.h"
#include "wire/probes.h"

// For arch_keeping_vectors(). In place of a call, its `struct hooked_call` has the registers.
__attribute__((visibility("hidden"))) void marks_record(void *context);

// Spares a variable of the function the system call.
static bool is_in_frame(const struct wire_operand *operand, uint64_t address,
                        const uint64_t *registers) {
    enum { RED_ZONE_BYTES = 128, FRAME_BYTES = 4096 };
    return operand->base == ARCH_REGISTER_SP ||
           (operand->base == ARCH_REGISTER_BP &&
            address + RED_ZONE_BYTES - registers[ARCH_REGISTER_SP] < FRAME_BYTES);
}

// It calls nothing, for the sake of the vector registers.
static inline uint64_t read_number(uint64_t address, unsigned bytes) {
    uint64_t number = 0;
    while (bytes--)
        number = number << 8 | ((const volatile uint8_t *)address)[bytes];
    return number;
}

// As a union wire_call.
static inline uint64_t mark_value(uint32_t site, const uint64_t *registers) {
    return (union wire_call){.site = site, .frame = wire_mark_frame(registers[ARCH_REGISTER_SP])}
        .word;
}
