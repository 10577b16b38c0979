// The native frame of LuaJIT's interpreter, as offsets from its stack pointer.
#pragma once

#include <ucontext.h>

enum {
    ARCH_LUAJIT_FRAME_BYTES = 80,
    ARCH_LUAJIT_RESULTS = 8, // how many the caller wants, plus 1
    ARCH_LUAJIT_STATE = 16,
    ARCH_LUAJIT_PC = 24,
    ARCH_LUAJIT_PREVIOUS = 32,
    ARCH_LUAJIT_BASE = REG_RDX, // among a signal's registers
};
