// Functions that the preloaded libraries put in front of libc's.
#pragma once

#include <dlfcn.h>

#define HOOK __attribute__((visibility("default")))

// Declares the way to the function that a hook of the same name hides. It is looked up at load,
// since dlsym must not run in a signal handler or after vfork; a call ahead of that does it itself.
#define DECLARE_NEXT(name)                                                                         \
    static __typeof__(name) *next_##name(void) {                                                   \
        static void *next;                                                                         \
        if (!__atomic_load_n(&next, __ATOMIC_RELAXED))                                             \
            __atomic_store_n(&next, dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                    \
        return __atomic_load_n(&next, __ATOMIC_RELAXED);                                           \
    }                                                                                              \
    __attribute__((constructor)) static void find_next_##name(void) {                              \
        next_##name();                                                                             \
    }
