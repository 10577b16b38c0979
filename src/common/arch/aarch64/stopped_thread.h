// As in x86_64/stopped_thread.h.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

static inline uint64_t arch_stopped_stack_start(const struct user_regs_struct *registers) {
    return registers->sp;
}

// The registers do not tell.
static inline bool arch_stopped_in_call(const struct user_regs_struct *registers) {
    (void)registers;
    return false;
}

static inline uint64_t arch_stopped_thread_pointer(const struct user_regs_struct *registers) {
    (void)registers;
    return 0;
}

enum { ARCH_THREAD_POINTER_NOTE = NT_ARM_TLS, ARCH_RESULT_REPLACES_ARGUMENT = true };
