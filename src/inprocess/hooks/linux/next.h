// Functions that the preloaded libraries put in front of libc's.
#pragma once

#include "old_libc.h"
#include "os/linux/newer_system.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

#define HOOK __attribute__((visibility("default")))

// The first definition in the modules behind the one whose dynamic section is `after`, or with NULL
// in all. A NULL `version` means that of the hook in `after`, if it has one, or else the default.
// Ask while the program loads: later modules may be private to a plugin, or be going away.
HOOK void *weft_hook_find(const char *name, const char *version, const ElfW(Dyn) * after);
// A module's own definition that the loader would give a caller of that version, or NULL. With a
// NULL `version` it is the default one.
HOOK const ElfW(Sym) * weft_hook_symbol(const ElfW(Dyn) * dynamic, uintptr_t bias, const char *name,
                                        const char *version);
// The version that a module defines or asks for with its symbol at that index, or NULL.
HOOK const char *weft_hook_version(const ElfW(Dyn) * dynamic, uintptr_t bias, uint32_t index);
// The address of a module's table with that tag, or NULL.
HOOK const void *weft_hook_table(const ElfW(Dyn) * dynamic, uintptr_t bias, ElfW(Sxword) tag);

// The function that a hook of this library hides, or NULL.
static inline void *hook_find_next(const char *name) {
    return weft_hook_find(name, NULL, _DYNAMIC);
}

#define DECLARE_WAY(way, name, version)                                                            \
    static __typeof__(name) *way(void) {                                                           \
        static void *next;                                                                         \
        if (!__atomic_load_n(&next, __ATOMIC_RELAXED))                                             \
            __atomic_store_n(&next, weft_hook_find(#name, version, _DYNAMIC), __ATOMIC_RELAXED);   \
        return __atomic_load_n(&next, __ATOMIC_RELAXED);                                           \
    }                                                                                              \
    __attribute__((constructor)) static void find_##way(void) {                                    \
        way();                                                                                     \
    }

// DECLARE_NEXT() declares the way to it, next_NAME(). HOOK_OF() starts the definition of a hook
// that serves both in a preloaded library and behind a patched function: see patches/attached.c.
// NOLINTBEGIN(bugprone-macro-parentheses): these take names and lists of parameters
#ifdef WEFT_ATTACHED
#include "wire/patches.h"
HOOK extern struct wire_patching weft_patching;
#define DECLARE_NEXT(name)                                                                         \
    static inline __typeof__(name) *next_##name(void) {                                            \
        return (__typeof__(name) *)weft_patching.functions[WIRE_FORM_##name];                      \
    }
#define HOOK_OF(type, name, parameters)                                                            \
    __attribute__((visibility("hidden"))) type hook_of_##name parameters;                          \
    type hook_of_##name parameters
#else
// It is looked up at load, or by a call that comes before.
#define DECLARE_NEXT(name) DECLARE_WAY(next_##name, name, NULL)
#define HOOK_OF(type, name, parameters) HOOK type name parameters
#endif
// NOLINTEND(bugprone-macro-parentheses)

// Only inside ARCH_IF_OLD_LIBC(). Makes old_hook_NAME() the hook of a function's first form, to
// which next_old_NAME() leads.
#define DECLARE_OLD(name)                                                                          \
    DECLARE_WAY(next_old_##name, name, ARCH_FIRST_GLIBC)                                           \
    __asm__(".symver old_hook_" #name ", " #name "@" ARCH_FIRST_GLIBC);

// For the hook of a function that the oldest glibc lacks. It bears that version, and not as its
// default, so a program that asks by dlsym or a weak symbol whether the function exists is told the
// truth.
#ifdef WEFT_ATTACHED
#define HOOK_SINCE(name, version)
#define HOOK_ALSO_IN(name, version)
#else
#define HOOK_SINCE(name, version)                                                                  \
    __asm__(".symver " #name ", " #name "@GLIBC_" #version ", remove");
#define HOOK_ALSO_IN(name, version) __asm__(".symver " #name ", " #name "@GLIBC_" #version);
#endif
// glibc 2.34 gave all functions of threads a second version.
#define THREADS_HOOK_SINCE(name, version) HOOK_ALSO_IN(name, 2.34) HOOK_SINCE(name, version)
