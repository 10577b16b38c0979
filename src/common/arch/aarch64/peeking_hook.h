#pragma once

// As in x86_64/peeking_hook.h. The hint is `bti c`.
#define ARCH_PEEKING_HOOK(name, peek)                                                              \
    __asm__(".text\n.p2align 2\n.globl " #name "\n.type " #name ", %function\n" #name ":\n"        \
            ".cfi_startproc\nhint 34\n"                                                            \
            "stp x2, x30, [sp, -32]!\n.cfi_def_cfa_offset 32\n.cfi_offset 30, -24\n"               \
            "stp x0, x1, [sp, 16]\n"                                                               \
            "bl " #peek "\n"                                                                       \
            "mov x16, x0\n"                                                                        \
            "ldp x0, x1, [sp, 16]\n"                                                               \
            "ldp x2, x30, [sp], 32\n.cfi_def_cfa_offset 0\n.cfi_restore 30\n"                      \
            "br x16\n.cfi_endproc\n.size " #name ", . - " #name)
