// The hooks of operator_forms.h.
#include "hooks/linux/heap/allocator.h"

static inline any_function *next_of(enum form form) {
    if (!LIKELY(allocator_operators[form]))
        allocator_start();
    return allocator_operators[form];
}

static inline void *allocate(enum form form, uintptr_t first, uintptr_t second, uintptr_t third) {
    any_function *real = next_of(form);
    if (allocator_is_shadowed)
        return real(first, second, third);
    struct heap_state before = heap_thread;
    void *block = real(first, second, third);
    if (!heap_is_uncounted(&before, block))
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
