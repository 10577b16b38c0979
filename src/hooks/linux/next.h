// Functions that the preloaded libraries put in front of libc's.
#pragma once

#include <dlfcn.h>
#include <link.h>

#define HOOK __attribute__((visibility("default")))

// The first definition in the modules behind the one whose dynamic section is `after`, or with NULL
// in all. Ask while the program loads: later ones may be private to a plugin, or be going away.
HOOK void *weft_hook_find(const char *name, const ElfW(Dyn) * after);
// A module's own definition, or NULL.
HOOK const ElfW(Sym) *
    weft_hook_symbol(const ElfW(Dyn) * dynamic, uintptr_t bias, const char *name);
// The address of a module's table with that tag, or NULL.
HOOK const void *weft_hook_table(const ElfW(Dyn) * dynamic, uintptr_t bias, ElfW(Sxword) tag);

// The function that a hook of this library hides, or NULL.
static inline void *hook_find_next(const char *name) {
    return weft_hook_find(name, _DYNAMIC);
}

// Declares the way to it. It is looked up at load, or by a call that comes ahead of that.
#define DECLARE_NEXT(name)                                                                         \
    static __typeof__(name) *next_##name(void) {                                                   \
        static void *next;                                                                         \
        if (!__atomic_load_n(&next, __ATOMIC_RELAXED))                                             \
            __atomic_store_n(&next, hook_find_next(#name), __ATOMIC_RELAXED);                      \
        return __atomic_load_n(&next, __ATOMIC_RELAXED);                                           \
    }                                                                                              \
    __attribute__((constructor)) static void find_next_##name(void) {                              \
        next_##name();                                                                             \
    }
