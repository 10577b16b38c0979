// The functions of C's heap.
#include "hooks/linux/heap/allocator.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

DECLARE_NEXT(reallocarray)
DECLARE_NEXT(posix_memalign)
DECLARE_NEXT(aligned_alloc)
DECLARE_NEXT(memalign)
DECLARE_NEXT(valloc)
DECLARE_NEXT(pvalloc)

HOOK void *malloc(size_t size) {
    uint64_t bytes_left = heap_enter();
    return heap_allocated(bytes_left, allocator.malloc(size), size);
}

HOOK void *calloc(size_t nmemb, size_t size) {
    uint64_t bytes_left = heap_enter();
    return heap_allocated(bytes_left, allocator.calloc(nmemb, size), nmemb * size);
}

__attribute__((noinline)) static void free_watched(void *block) {
    heap_note_free(block);
    uint64_t bytes_left = heap_enter();
    allocator.free(block);
    heap_leave(bytes_left);
}

HOOK void free(void *ptr) {
    if (LIKELY(!may_be_watched(ptr)))
        allocator.free(ptr);
    else
        free_watched(ptr);
}

static inline void *realloc_unwatched(void *block, size_t size) {
    uint64_t bytes_left = heap_enter();
    return heap_allocated(bytes_left, allocator.realloc(block, size), size);
}

__attribute__((noinline)) static void *realloc_watched(void *old, size_t size) {
    if (!heap_free_matters(old))
        return realloc_unwatched(old, size);
    uint64_t bytes_left = heap_enter_to_move(old);
    void *block = allocator.realloc(old, size);
    heap_moved(bytes_left, old, block, size, !block && size);
    return block;
}

static inline void *reallocate(void *block, size_t size) {
    return LIKELY(!block || !may_be_watched(block)) ? realloc_unwatched(block, size)
                                                    : realloc_watched(block, size);
}

HOOK void *realloc(void *ptr, size_t size) {
    return reallocate(ptr, size);
}

HOOK void *reallocarray(void *ptr, size_t nmemb, size_t size) {
    allocator_start();
    if (allocator_is_shadowed) // libc's goes on to the executable's realloc
        return next_reallocarray()(ptr, nmemb, size);
    if (!__builtin_mul_overflow(nmemb, size, &size))
        return reallocate(ptr, size);
    errno = ENOMEM;
    return NULL;
}

HOOK int posix_memalign(void **memptr, size_t alignment, size_t size) {
    uint64_t bytes_left = heap_enter();
    int failure = next_posix_memalign()(memptr, alignment, size);
    heap_allocated(bytes_left, failure ? NULL : *memptr, size);
    return failure;
}

// NOLINTBEGIN(bugprone-macro-parentheses): this takes lists of parameters
#define ALIGNED_HOOK(name, parameters, arguments)                                                  \
    HOOK void *name parameters {                                                                   \
        uint64_t bytes_left = heap_enter();                                                        \
        return heap_allocated(bytes_left, next_##name() arguments, size);                          \
    }
// NOLINTEND(bugprone-macro-parentheses)
ALIGNED_HOOK(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALIGNED_HOOK(memalign, (size_t alignment, size_t size), (alignment, size))
ALIGNED_HOOK(valloc, (size_t size), (size))
ALIGNED_HOOK(pvalloc, (size_t size), (size))
