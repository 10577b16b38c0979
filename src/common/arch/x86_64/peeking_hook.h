#pragma once

// Defines the function `name`, which calls `void *peek(...)` with its first three arguments and
// then jumps to the function that this returns. That one sees the original caller, which matters to
// dlopen and dlsym. `peek` must not be static.
#define ARCH_PEEKING_HOOK(name, peek)                                                              \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                    \
            ".cfi_startproc\nendbr64\n"                                                            \
            "push %rdi\n.cfi_adjust_cfa_offset 8\n"                                                \
            "push %rsi\n.cfi_adjust_cfa_offset 8\n"                                                \
            "push %rdx\n.cfi_adjust_cfa_offset 8\n"                                                \
            "call " #peek "\n"                                                                     \
            "pop %rdx\n.cfi_adjust_cfa_offset -8\n"                                                \
            "pop %rsi\n.cfi_adjust_cfa_offset -8\n"                                                \
            "pop %rdi\n.cfi_adjust_cfa_offset -8\n"                                                \
            "jmp *%rax\n.cfi_endproc\n.size " #name ", . - " #name)
