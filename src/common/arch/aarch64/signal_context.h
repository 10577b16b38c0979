// The registers of the code that a signal interrupted.
#pragma once

#include "registers.h"

#include <ucontext.h>

static inline struct arch_registers arch_interrupted_registers(const ucontext_t *context) {
    const mcontext_t *saved = &context->uc_mcontext;
    return (struct arch_registers){saved->pc, saved->sp, saved->regs[ARCH_REGISTER_BP],
                                   saved->regs[ARCH_REGISTER_BX]};
}
