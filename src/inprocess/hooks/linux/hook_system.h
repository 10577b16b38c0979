// What the shared parts of the hooks need of a system. Each system's folder has this file.
#pragma once

#include "hooks/linux/binding.h"
#include "hooks/linux/next.h"

#include <stdbool.h>

// Each thread has its own of these, and they start as zero.
#define THREAD_VARIABLE __thread __attribute__((tls_model("initial-exec"), visibility("hidden")))
extern THREAD_VARIABLE struct heap_state heap_thread;
extern THREAD_VARIABLE struct gl_progress gl_call;
extern THREAD_VARIABLE struct gpu_context *current_context;

// Where libc has no such flag, there may always be other threads.
extern __attribute__((weak)) char __libc_single_threaded;

static inline bool may_have_other_threads(void) {
    return !&__libc_single_threaded || !__libc_single_threaded;
}
