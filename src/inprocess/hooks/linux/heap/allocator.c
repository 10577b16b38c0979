// Finds the real allocator, at whichever call comes first.
#include "hooks/linux/heap/allocator.h"

#include "hooks/linux/module_write.h"
#include "hooks/linux/patches/gate.h"

#include <errno.h>

THREAD_VARIABLE struct heap_state heap_thread;
bool allocator_is_shadowed;
static bool is_started;
static struct os_module allocator_code;

static void *first_malloc(size_t size) {
    allocator_start();
    return allocator.malloc(size);
}

static void *first_calloc(size_t count, size_t size) {
    allocator_start();
    return allocator.calloc(count, size);
}

static void *first_realloc(void *block, size_t size) {
    allocator_start();
    return allocator.realloc(block, size);
}

static void first_free(void *block) {
    allocator_start();
    allocator.free(block);
}

struct allocator allocator = {first_malloc, first_calloc, first_realloc, first_free};

#define AS_NAME(name) #name,
static const char *const names[FORMS] = {ALL_FORMS(AS_NAME)};
any_function *allocator_operators[FORMS];

extern __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

// With nothing to hand a call on to, the hook must not be found: a C++ plugin of a C program would
// get it in place of its own runtime's function. The loader passes over a symbol without a value.
static void withdraw_unserved(void) {
    uintptr_t base = (uintptr_t)&__ehdr_start;
    for (int form = 0; form < FORMS; form++) {
        const ElfW(Sym) *hook =
            allocator_operators[form] ? NULL : weft_hook_symbol(_DYNAMIC, base, names[form], NULL);
        if (hook)
            module_write(segments_of_own(base), &hook->st_value, 0);
    }
}

static void find_operators(void) {
    for (int form = 0; form < FORMS; form++)
        allocator_operators[form] = hook_find_next(names[form]);
    withdraw_unserved();
}

// The first thread gets here before there is a second, since starting one allocates.
void allocator_start(void) {
    if (is_started)
        return;
    int saved_errno = errno;
    allocator = (struct allocator){hook_find_next("malloc"), hook_find_next("calloc"),
                                   hook_find_next("realloc"), hook_find_next("free")};
    weft_hook_find_module((uintptr_t)allocator.malloc, &allocator_code);
    // An executable's own functions come before all that is preloaded.
    struct os_module first;
    allocator_is_shadowed =
        weft_hook_find_module((uintptr_t)weft_hook_find("malloc", NULL, NULL), &first) &&
        !*first.name;
    find_operators();
    is_started = true;
    errno = saved_errno;
}

bool allocator_holds_code(const void *address) {
    allocator_start();
    return (uintptr_t)address - allocator_code.start < allocator_code.end - allocator_code.start ||
           patching_is_allocators_code(address);
}
