// How calls pass here. Each system's folder has this file, for the shared parts of the hooks of
// library calls.
#pragma once

#include "windows_trampolines.h"

// Each hooked call has a frame of its own.
static inline bool is_tail_call(const struct arch_call *call) {
    (void)call;
    return false;
}

// The caller is known when its import table is patched.
static inline bool admits_caller(const struct hook *hook, const struct arch_call *call) {
    (void)hook, (void)call;
    return true;
}
