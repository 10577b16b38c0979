// The hooks of an allocator's patched functions.
#pragma once

#include "hooks/linux/patches/gate.h"

typedef uintptr_t allocator_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

#define ALLOCATOR_HOOK(form, ...)                                                                  \
    __attribute__((visibility("hidden"))) uintptr_t patched_##form(                                \
        uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, allocator_function *real)
#define DECLARE_ALLOCATOR_HOOK(form, ...) ALLOCATOR_HOOK(form);
WIRE_ALLOCATING_FORMS(DECLARE_ALLOCATOR_HOOK)
WIRE_OTHER_HEAP_FORMS(DECLARE_ALLOCATOR_HOOK)

// jemalloc.c. Installs jemalloc's own hooks or removes them, as is due, and tells whether they
// record. Only where jemalloc may be called.
__attribute__((visibility("hidden"))) bool jemalloc_follow_round(void);

// For the `hooks` of a struct wire_patching.
#define LIST_HOOK(form, ...) [WIRE_FORM_##form] = (const void *)patched_##form,
#define ALLOCATOR_HOOKS WIRE_ALLOCATING_FORMS(LIST_HOOK) WIRE_OTHER_HEAP_FORMS(LIST_HOOK)
