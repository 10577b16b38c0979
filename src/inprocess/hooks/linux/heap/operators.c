// C++'s new and delete, and other functions that an allocator may serve without calling malloc.
//
// None takes more than three arguments, all in registers, so one signature stands for them all.
#include "hooks/linux/heap/allocator.h"
#include "hooks/linux/module_write.h"

// clang-format off
#define NEW_FORMS(X) \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t) \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define DELETE_FORMS(X) \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) \
    X(_ZdlPvSt11align_val_t) X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) \
    X(_ZdaPvSt11align_val_t) X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t) \
    X(free_sized) X(free_aligned_sized)
#define ALL_FORMS(X) NEW_FORMS(X) DELETE_FORMS(X) X(strdup) X(strndup)
// clang-format on

#define AS_NUMBER(name) FORM_##name,
#define AS_NAME(name) #name,

enum form { ALL_FORMS(AS_NUMBER) FORMS };
static const char *const names[FORMS] = {ALL_FORMS(AS_NAME)};

typedef void *any_function(uintptr_t first, uintptr_t second, uintptr_t third);
static any_function *next[FORMS];

extern __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

// With nothing to hand a call on to, the hook must not be found: a C++ plugin of a C program would
// get it in place of its own runtime's function. The loader passes over a symbol without a value.
static void withdraw_unserved(void) {
    uintptr_t base = (uintptr_t)&__ehdr_start;
    for (int form = 0; form < FORMS; form++) {
        const ElfW(Sym) *hook =
            next[form] ? NULL : weft_hook_symbol(_DYNAMIC, base, names[form], NULL);
        if (hook)
            module_write(segments_of_own(base), &hook->st_value, 0);
    }
}

void operators_start(void) {
    for (int form = 0; form < FORMS; form++)
        next[form] = hook_find_next(names[form]);
    withdraw_unserved();
}

static inline any_function *next_of(enum form form) {
    if (!LIKELY(next[form]))
        allocator_start();
    return next[form];
}

// The thread is not marked as inside: an exception may end the call, and a new-handler is the
// program's own code. So if the function has called malloc, that has already done the counting.
static inline void *allocate(enum form form, uintptr_t first, uintptr_t second, uintptr_t third) {
    any_function *real = next_of(form);
    if (allocator_is_shadowed)
        return real(first, second, third);
    struct heap_state before = heap_thread;
    void *block = real(first, second, third);
    if (heap_thread.bytes_left != before.bytes_left || heap_thread.recorded != before.recorded ||
        !block)
        return block;
    bool is_text = form == FORM_strdup || form == FORM_strndup;
    return heap_allocated(before.bytes_left, block, is_text ? strlen(block) + 1 : first);
}

static inline void release(enum form form, uintptr_t block, uintptr_t second, uintptr_t third) {
    any_function *real = next_of(form);
    if (allocator_is_shadowed) {
        real(block, second, third);
        return;
    }
    if (may_be_watched((void *)block))
        heap_note_free((void *)block);
    uint64_t bytes_left = heap_enter();
    real(block, second, third);
    heap_leave(bytes_left);
}

#define HOOK_AS(type, name)                                                                        \
    HOOK type hook_##name(uintptr_t first, uintptr_t second, uintptr_t third) __asm__(#name);      \
    type hook_##name(uintptr_t first, uintptr_t second, uintptr_t third)
#define ALLOCATING_HOOK(name)                                                                      \
    HOOK_AS(void *, name) {                                                                        \
        return allocate(FORM_##name, first, second, third);                                        \
    }
#define RELEASING_HOOK(name)                                                                       \
    HOOK_AS(void, name) {                                                                          \
        release(FORM_##name, first, second, third);                                                \
    }

NEW_FORMS(ALLOCATING_HOOK)
ALLOCATING_HOOK(strdup)
ALLOCATING_HOOK(strndup)
DELETE_FORMS(RELEASING_HOOK)
