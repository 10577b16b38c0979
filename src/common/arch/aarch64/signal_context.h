// The registers of the code that a signal interrupted.
#pragma once

#include "registers.h"

#include <ucontext.h>

static inline struct arch_registers arch_interrupted_registers(const ucontext_t *context) {
    const mcontext_t *saved = &context->uc_mcontext;
    return (struct arch_registers){saved->pc, saved->sp, saved->regs[ARCH_REGISTER_BP],
                                   saved->regs[ARCH_REGISTER_BX]};
}

enum { ARCH_GENERAL_REGISTERS = 29 };

static inline const uint64_t *arch_general_registers(const ucontext_t *context) {
    return (const uint64_t *)context->uc_mcontext.regs;
}

// With CONFIG_POSIX_CPU_TIMERS_TASK_WORK.
#define ARCH_FIRST_LINUX_WITH_LATE_TIMERS "5.16"
