// LuaJIT's frames are not read here, which a size of 0 says.
#pragma once

enum {
    ARCH_LUAJIT_FRAME_BYTES = 0,
    ARCH_LUAJIT_RESULTS = 0,
    ARCH_LUAJIT_STATE = 0,
    ARCH_LUAJIT_PC = 0,
    ARCH_LUAJIT_PREVIOUS = 0,
    ARCH_LUAJIT_BASE = 0,
};
