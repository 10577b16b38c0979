// The registers of the code that a signal interrupted.
#pragma once

#include "registers.h"

#include <ucontext.h>

static inline struct arch_registers arch_interrupted_registers(const ucontext_t *context) {
    const greg_t *saved = context->uc_mcontext.gregs;
    return (struct arch_registers){saved[REG_RIP], saved[REG_RSP], saved[REG_RBP], saved[REG_RBX]};
}

enum { ARCH_GENERAL_REGISTERS = REG_RSP };

static inline const uint64_t *arch_general_registers(const ucontext_t *context) {
    return (const uint64_t *)context->uc_mcontext.gregs;
}

// With CONFIG_POSIX_CPU_TIMERS_TASK_WORK.
#define ARCH_FIRST_LINUX_WITH_LATE_TIMERS "5.9"
