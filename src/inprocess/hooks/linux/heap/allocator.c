// Finds the real allocator, at whichever call comes first.
#include "hooks/linux/heap/allocator.h"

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
    operators_start();
    is_started = true;
    errno = saved_errno;
}

bool allocator_holds_code(const void *address) {
    return (uintptr_t)address - allocator_code.start < allocator_code.end - allocator_code.start;
}

__attribute__((constructor)) static void start_at_load(void) {
    allocator_start();
    if (allocator_is_shadowed)
        bypass_note("it has a malloc of its own; link the allocator as a shared library, or mark "
                    "it with WEFT_ALLOC",
                    "");
    else
        bypass_look_for_direct_calls();
}
