// Finds the real allocator, at whichever call comes first.
#include "hooks/heap/heap.h"

#include <errno.h>
#include <link.h>
#include <stdalign.h>
#include <stdlib.h>

enum { EARLY_BYTES = 16 << 10, ALIGNMENT = 16 };

static alignas(ALIGNMENT) char early_blocks[EARLY_BYTES];
static size_t early_used;
static __thread __attribute__((tls_model("initial-exec"))) bool is_looking_up;
static bool is_started;
static struct os_module allocator_code;

bool early_block_is(const void *block) {
    return (uintptr_t)block - (uintptr_t)early_blocks < EARLY_BYTES;
}

size_t early_block_size(const void *block) {
    return ((const size_t *)block)[-1];
}

static void *early_block(size_t size) {
    if (size > EARLY_BYTES)
        return NULL;
    size_t bytes = ALIGNMENT + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t at = __atomic_fetch_add(&early_used, bytes, __ATOMIC_RELAXED);
    if (at + bytes > EARLY_BYTES)
        return NULL;
    size_t *block = (size_t *)(early_blocks + at + ALIGNMENT);
    block[-1] = size;
    sampling_watch_for_good(block);
    return block;
}

static void *first_malloc(size_t size) {
    if (is_looking_up)
        return early_block(size);
    allocator_start();
    return allocator.malloc(size);
}

static void *first_calloc(size_t count, size_t size) {
    if (is_looking_up)
        return __builtin_mul_overflow(count, size, &size) ? NULL : early_block(size);
    allocator_start();
    return allocator.calloc(count, size);
}

static void *first_realloc(void *block, size_t size) {
    if (is_looking_up)
        return block ? NULL : early_block(size);
    allocator_start();
    return allocator.realloc(block, size);
}

static void first_free(void *block) {
    if (is_looking_up)
        return;
    allocator_start();
    allocator.free(block);
}

struct allocator allocator = {first_malloc, first_calloc, first_realloc, first_free};

// Threads that race here find the same functions.
void allocator_start(void) {
    if (__atomic_load_n(&is_started, __ATOMIC_ACQUIRE) || is_looking_up)
        return;
    int saved_errno = errno;
    uint64_t bytes_left = heap_enter();
    is_looking_up = true;
    allocator = (struct allocator){dlsym(RTLD_NEXT, "malloc"), dlsym(RTLD_NEXT, "calloc"),
                                   dlsym(RTLD_NEXT, "realloc"), dlsym(RTLD_NEXT, "free")};
    weft_hook_find_module((uintptr_t)allocator.malloc, &allocator_code);
    operators_start();
    __atomic_store_n(&is_started, true, __ATOMIC_RELEASE);
    is_looking_up = false;
    heap_leave(bytes_left);
    errno = saved_errno;
}

bool allocator_holds_code(const void *address) {
    return (uintptr_t)address - allocator_code.start < allocator_code.end - allocator_code.start;
}

// An executable's own functions come before all that is preloaded.
static bool is_shadowed(const char *name) {
    Dl_info place;
    const ElfW(Sym) *symbol = NULL;
    void *found = dlsym(RTLD_DEFAULT, name);
    struct os_module module;
    return found && weft_hook_find_module((uintptr_t)found, &module) && !*module.name &&
           dladdr1(found, &place, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF;
}

__attribute__((constructor)) static void start_at_load(void) {
    allocator_start();
    if (is_shadowed("malloc"))
        hook_note("a program has a malloc of its own, whose blocks --heap cannot see unless it "
                  "calls libc's: link the allocator as a shared library, or mark it with WEFT_ALLOC");
}
