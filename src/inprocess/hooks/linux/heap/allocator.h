// The allocator that the hooks stand in front of.
#pragma once

#include "hooks/heap/heap.h"
#include "hooks/linux/heap/operator_forms.h"

#pragma GCC visibility push(hidden)

struct allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
};

// allocator.c. At first these lead to replacements, which look the real ones up.
extern struct allocator allocator;
extern any_function *allocator_operators[FORMS]; // NULL until then, or if nothing defines it
extern bool allocator_is_shadowed;               // by the executable's, whose frees would go unseen
void allocator_start(void);
bool allocator_holds_code(const void *address);

// bypass.c. Says why allocations of this process go unseen, in two parts.
void bypass_note(const char *why, const char *name);

#pragma GCC visibility pop
