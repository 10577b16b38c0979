// What the shared parts of the hooks need of a system. Each system's folder has this file.
#pragma once

#include "os_thread.h"

#include <stdbool.h>

// All hooks are in one DLL, and are reached through patched tables rather than by name.
#define HOOK

// A thread's variables are a run of TlsAlloc slots in its environment block. Those start as zero,
// take no allocation, and outlast all of the thread's callbacks.
enum { HEAP_SLOT = 0, GL_SLOT = 3, GPU_SLOT = 8, THREAD_SLOTS };
extern intptr_t thread_slots_offset;

static inline void *thread_slot(int number) {
    return (void **)((char *)os_thread_word(TEB_SELF) + thread_slots_offset) + number;
}

#define heap_thread (*(struct heap_state *)thread_slot(HEAP_SLOT))
#define gl_call (*(struct gl_progress *)thread_slot(GL_SLOT))
#define current_context (*(struct gpu_context **)thread_slot(GPU_SLOT))

static inline bool may_have_other_threads(void) {
    return true;
}

// Imports name their DLL, so no other module can take them over.
static inline void bind_imports(void) {}
