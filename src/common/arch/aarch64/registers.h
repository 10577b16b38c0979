// What unwinding needs to know of the processor's registers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As DWARF numbers them. `bp` is the frame pointer x29, and `bx` the link register x30.
enum {
    ARCH_REGISTER_BP = 29,
    ARCH_REGISTER_BX = 30,
    ARCH_REGISTER_SP = 31,
    ARCH_REGISTER_IP = 32,
    ARCH_REGISTER_COUNT = 33,
};

enum { ARCH_HAS_LINK_REGISTER = true, ARCH_ADDRESS_BITS = 48 };

enum { ARCH_WORDS_SAVED_BELOW_RETURN = 1 };

struct arch_registers {
    uint64_t ip, sp, bp, bx;
};

__attribute__((always_inline)) static inline struct arch_registers arch_registers_here(void) {
    struct arch_registers here = {0};
    // The clobber has the function save its return address by this point.
    __asm__ volatile("mov %2, x29\n\tmov %1, sp\n\tadr %0, ."
                     : "=r"(here.ip), "=r"(here.sp), "=r"(here.bp)
                     :
                     : "x30");
    return here;
}

// Without the signature of pointer authentication, which takes the bits that this kernel's
// addresses leave: from bit 39 up on some. A processor that has none skips the instruction.
static inline uint64_t arch_return_address(uint64_t saved) {
    register uint64_t link __asm__("x30") = saved;
    __asm__("hint 7" : "+r"(link)); // xpaclri
    return link & ((UINT64_C(1) << ARCH_ADDRESS_BITS) - 1);
}

// The code that a handler returns to has no call frame information. But the kernel's frame, which
// lies at `sp` by then, has a header for the vector registers at a fixed place.
static inline bool arch_read_signal_frame(const void *sp, size_t size, struct arch_registers *out) {
    struct {
        uint64_t bp, bx, sp, ip, state, padding, header;
    } end;
    enum { END_OF_FRAME = 544 }; // siginfo_t, then ucontext_t up to x29
    if (size < END_OF_FRAME + sizeof end)
        return false;
    __builtin_memcpy(&end, (const char *)sp + END_OF_FRAME, sizeof end);
    if (end.header != UINT64_C(0x21046508001)) // 528 bytes of FPSIMD_MAGIC
        return false;
    *out = (struct arch_registers){end.ip, end.sp, end.bp, end.bx};
    return true;
}

// Perf events number x0 to x30, sp and pc as DWARF does.
#define ARCH_PERF_REGISTER_MASK ((UINT64_C(1) << ARCH_REGISTER_COUNT) - 1)

static inline unsigned arch_perf_register(unsigned position) {
    return position;
}
