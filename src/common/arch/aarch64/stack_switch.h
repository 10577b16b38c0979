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

static inline uint64_t arch_ask_valgrind(uint64_t code, uint64_t first, uint64_t second) {
    uint64_t request[6] = {code, first, second}, answer;
    __asm__ volatile("mov x3, 0\n\tmov x4, %1\n\tror x12, x12, #3\n\tror x12, x12, #13\n\t"
                     "ror x12, x12, #51\n\tror x12, x12, #61\n\torr x10, x10, x10\n\tmov %0, x3"
                     : "=r"(answer)
                     : "r"(request)
                     : "x3", "x4", "cc", "memory");
    return answer;
}
