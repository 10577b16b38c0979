// Running on another stack. Only one file of a library may include this.
#pragma once

#include <stdint.h>

// `top` is aligned as a stack must be. Unwinders find their way back through the frame pointer.
__attribute__((visibility("hidden"))) void
arch_call_on_stack(void *context, void (*work)(void *context), void *top);

__asm__(".pushsection .text\n.globl arch_call_on_stack\n.hidden arch_call_on_stack\n"
        ".type arch_call_on_stack, @function\narch_call_on_stack:\n.cfi_startproc\n"
        "endbr64\n"
        "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n.cfi_def_cfa %rsp, 8\n.cfi_restore %rbp\n"
        "ret\n.cfi_endproc\n.size arch_call_on_stack, . - arch_call_on_stack\n.popsection");

// Without valgrind this does nothing, and returns 0.
static inline uint64_t arch_ask_valgrind(uint64_t code, uint64_t first, uint64_t second) {
    uint64_t request[6] = {code, first, second}, answer = 0;
    __asm__ volatile("rolq $3, %%rdi\n\trolq $13, %%rdi\n\trolq $61, %%rdi\n\trolq $51, %%rdi\n\t"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(request)
                     : "cc", "memory");
    return answer;
}
