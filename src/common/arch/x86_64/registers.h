// What unwinding needs to know of the processor's registers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As DWARF numbers them.
enum {
    ARCH_REGISTER_BX = 3,
    ARCH_REGISTER_BP = 6,
    ARCH_REGISTER_SP = 7,
    ARCH_REGISTER_IP = 16,
    ARCH_REGISTER_COUNT = 17,
};

// With a link register, which is then `bx`, a function saves its return address where it likes.
enum { ARCH_HAS_LINK_REGISTER = false, ARCH_ADDRESS_BITS = 47 };

// How far below its return address a function that saves all of its caller's registers has them.
enum { ARCH_WORDS_SAVED_BELOW_RETURN = 6 };

// The registers that lead from any frame to its caller's. Compilers find a frame through sp or bp;
// the dynamic loader's trampolines use bx.
struct arch_registers {
    uint64_t ip, sp, bp, bx;
};

// The registers at this point of the calling function.
__attribute__((always_inline)) static inline struct arch_registers arch_registers_here(void) {
    struct arch_registers here;
    // The outputs are pinned, or one of them might be given bp or bx before those are read.
    __asm__ volatile("mov %%rsp, %1\n\tmov %%rbp, %2\n\tmov %%rbx, %3\n\tlea 0(%%rip), %0"
                     : "=a"(here.ip), "=c"(here.sp), "=d"(here.bp), "=S"(here.bx));
    return here;
}

// From the word that the stack holds for it.
static inline uint64_t arch_return_address(uint64_t saved) {
    return saved;
}

// Recognises a signal frame that has no call frame information. Here libc describes them.
static inline bool arch_read_signal_frame(const void *sp, size_t size, struct arch_registers *out) {
    (void)sp, (void)size, (void)out;
    return false;
}

// The general registers in the numbering of perf events: ax to ip, and r8 to r15.
#define ARCH_PERF_REGISTER_MASK UINT64_C(0xff01ff)

// The DWARF number of each register of that mask, in the order in which a sample holds them.
static inline unsigned arch_perf_register(unsigned position) {
    static const uint8_t numbers[ARCH_REGISTER_COUNT] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                         8, 9, 10, 11, 12, 13, 14, 15};
    return numbers[position];
}
