#include "hooks/linux/patches/allocators.h"

#include "hooks/heap/heap.h"

#define PASS_ON() real(a, b, c, d, e)

// One that overflows is refused by the allocator, and must not look like a size of 0.
static inline size_t product(uintptr_t count, uintptr_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

__attribute__((always_inline)) static inline uintptr_t
allocate(const uintptr_t *w, allocator_function *real, int old_at, int count_at, int size_at) {
    void *old = old_at < 0 ? NULL : (void *)w[old_at];
    size_t size = count_at < 0 ? w[size_at] : product(w[count_at], w[size_at]);
    bool is_watched = old && may_be_watched(old) && heap_free_matters(old);
    uint64_t bytes_left = is_watched ? heap_enter_to_move(old) : heap_enter();
    void *block = (void *)real(w[0], w[1], w[2], w[3], w[4]);
    if (is_watched)
        heap_moved(bytes_left, old, block, size, !block && size);
    else
        heap_allocated(bytes_left, block, size);
    return (uintptr_t)block;
}

#define ALLOCATING_HOOK(form, old_at, count_at, size_at)                                           \
    ALLOCATOR_HOOK(form) {                                                                         \
        if (!gate_is_open())                                                                       \
            return PASS_ON();                                                                      \
        return allocate((const uintptr_t[]){a, b, c, d, e}, real, old_at, count_at, size_at);      \
    }
WIRE_ALLOCATING_FORMS(ALLOCATING_HOOK)

__attribute__((noinline)) static uintptr_t free_watched(uintptr_t a, uintptr_t b, uintptr_t c,
                                                        uintptr_t d, uintptr_t e,
                                                        allocator_function *real) {
    if (!gate_is_open())
        return PASS_ON();
    if (may_be_watched((void *)a))
        heap_note_free((void *)a);
    uint64_t bytes_left = heap_enter();
    uintptr_t result = PASS_ON();
    heap_leave(bytes_left);
    return result;
}

// While a round is on, the filter alone tells that a sampled heap has no use for a free.
ALLOCATOR_HOOK(FREE) {
    if (LIKELY(__atomic_load_n(&weft_patching.state, __ATOMIC_ACQUIRE) == gate_seen_state &&
               !may_be_watched((void *)a)))
        return PASS_ON();
    return free_watched(a, b, c, d, e, real);
}

ALLOCATOR_HOOK(POSIX_MEMALIGN) {
    if (!gate_is_open())
        return PASS_ON();
    uint64_t bytes_left = heap_enter();
    uintptr_t failure = PASS_ON();
    heap_allocated(bytes_left, (int)failure ? NULL : *(void **)a, c);
    return failure;
}

// jemalloc's xallocx, which gives the size that the block has now.
ALLOCATOR_HOOK(RESIZE) {
    if (!gate_is_open())
        return PASS_ON();
    void *block = (void *)a;
    bool is_watched = may_be_watched(block) && heap_free_matters(block);
    uint64_t bytes_left = is_watched ? heap_enter_to_move(block) : heap_enter();
    uintptr_t size = PASS_ON();
    bool has_failed = size < b;
    if (is_watched)
        heap_moved(bytes_left, block, has_failed ? NULL : block, has_failed ? 0 : b, has_failed);
    else
        heap_allocated(bytes_left, has_failed ? NULL : block, has_failed ? 0 : b);
    return size;
}

ALLOCATOR_HOOK(NEW) {
    if (!gate_is_open())
        return PASS_ON();
    struct heap_state before = heap_thread;
    void *block = (void *)PASS_ON();
    return (uintptr_t)(heap_is_uncounted(&before, block)
                           ? heap_allocated(before.bytes_left, block, a)
                           : block);
}

ALLOCATOR_HOOK(COPY_TEXT) {
    if (!gate_is_open())
        return PASS_ON();
    uint64_t bytes_left = heap_enter();
    char *text = (char *)PASS_ON();
    return (uintptr_t)heap_allocated(bytes_left, text, text ? strlen(text) + 1 : 0);
}
