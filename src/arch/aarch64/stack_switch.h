// Running on another stack. x86_64/stack_switch.h says what each part is for.
#pragma once

#include <stdint.h>

__attribute__((visibility("hidden"))) void
arch_call_on_stack(void *context, void (*work)(void *context), void *top);

__asm__(".pushsection .text\n.p2align 2\n.globl arch_call_on_stack\n.hidden arch_call_on_stack\n"
        ".type arch_call_on_stack, %function\narch_call_on_stack:\n.cfi_startproc\n"
        "hint 34\n" // bti c
        "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n.cfi_offset x30, -8\n"
        "mov x29, sp\n.cfi_def_cfa_register x29\n"
        "mov sp, x2\n"
        "blr x1\n"
        "mov sp, x29\n"
        "ldp x29, x30, [sp], 16\n.cfi_def_cfa sp, 0\n.cfi_restore x29\n.cfi_restore x30\n"
        "ret\n.cfi_endproc\n.size arch_call_on_stack, . - arch_call_on_stack\n.popsection");

static inline void arch_announce_stack(const void *first, const void *last) {
    uint64_t request[6] = {0x1501, (uintptr_t)first, (uintptr_t)last};
    __asm__ volatile("mov x4, %0\n\tror x12, x12, #3\n\tror x12, x12, #13\n\t"
                     "ror x12, x12, #51\n\tror x12, x12, #61\n\torr x10, x10, x10"
                     :
                     : "r"(request)
                     : "x3", "x4", "cc", "memory");
}
