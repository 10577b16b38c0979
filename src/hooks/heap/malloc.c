// The functions of C's heap.
#include "hooks/heap/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

// Where libc has no such flag, there may always be other threads.
extern __attribute__((weak)) char __libc_single_threaded;

DECLARE_NEXT(posix_memalign)
DECLARE_NEXT(aligned_alloc)
DECLARE_NEXT(memalign)
DECLARE_NEXT(valloc)
DECLARE_NEXT(pvalloc)

static inline void keep_order_with_other_threads(void) {
    if (!&__libc_single_threaded || !__libc_single_threaded)
        arch_wait_for_loads();
}

void heap_record(const struct event *event) {
    keep_order_with_other_threads();
    weft_hook_record(event);
}

static void keep(void *block) {
    heap_thread.recorded++;
    if (!records_every_block)
        sampling_watch(block);
}

void heap_note_allocation(uint64_t bytes_left, void *block, size_t size) {
    if (!sampling_takes(bytes_left, size) || !block)
        return;
    keep(block);
    struct arch_registers here = arch_registers_here();
    keep_order_with_other_threads();
    weft_hook_record_block(WIRE_MALLOC, (uintptr_t)block, size, &here);
}

static bool free_matters(void *block) {
    return block && heap_thread.bytes_left < INSIDE &&
           (records_every_block || sampling_unwatch(block));
}

void heap_note_free(void *block) {
    if (!free_matters(block))
        return;
    keep_order_with_other_threads();
    weft_hook_record_block(WIRE_FREE, (uintptr_t)block, 0, NULL);
}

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

// Another thread may be given the old address before this returns, so its end is announced first.
__attribute__((noinline)) static void *realloc_watched(void *old, size_t size) {
    if (!free_matters(old))
        return realloc_unwatched(old, size);
    heap_record(&(struct event){.kind = WIRE_REALLOC_BEGIN, .values = {(uintptr_t)old}});
    uint64_t bytes_left = heap_enter();
    void *block = allocator.realloc(old, size);
    heap_leave(bytes_left - size);
    bool has_failed = !block && size;
    bool is_kept = size >= bytes_left && sampling_takes(bytes_left, size) && block;
    if (is_kept || has_failed)
        keep(is_kept ? block : old);
    struct arch_registers here = arch_registers_here();
    heap_record(&(struct event){
        .kind = WIRE_REALLOC,
        .values = {(uintptr_t)old, is_kept ? (uintptr_t)block : 0, is_kept ? size : has_failed},
        .origin = &here});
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
