// Uses an allocator by its own names. It is jemalloc, unless MIMALLOC is defined.
#include <stdlib.h>

#define KEPT __attribute__((noinline))

#ifdef MIMALLOC
#include <mimalloc.h>
#define ALLOCATE(size) mi_malloc_aligned(size, 64)
#define RESIZE(block, size) mi_realloc_aligned(block, size, 64)
#define RELEASE(block, size) mi_free(block)
#else
// Without its header, so that a test can give these a prefix.
void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
void sdallocx(void *block, size_t size, int flags);
#define MALLOCX_ALIGN(bytes) __builtin_ctz(bytes)
#define ALLOCATE(size) mallocx(size, MALLOCX_ALIGN(64))
#define RESIZE(block, size) rallocx(block, size, MALLOCX_ALIGN(64))
#define RELEASE(block, size) sdallocx(block, size, MALLOCX_ALIGN(64))
#endif

#ifdef INLINED
// What is left of a fast path that has been inlined.
void *je_malloc_default(size_t size);
#undef ALLOCATE
#undef MALLOCX_ALIGN
#define MALLOCX_ALIGN(bytes) 0
#define ALLOCATE(size) ((size) == 100 ? je_malloc_default(size) : mallocx(size, 0))
#endif

static void *volatile *volatile kept;

KEPT static void churn(void) {
    for (int i = 0; i < 1000; i++) {
        void *volatile block = ALLOCATE(100);
        block = RESIZE(block, 3000);
        RELEASE(block, 3000);
    }
}

// What only such a block points to is no leak.
KEPT static void keep(void) {
    kept = ALLOCATE(64);
    *kept = malloc(71);
}

KEPT static void lose(void) {
    for (int i = 0; i < 10; i++)
        *(volatile char *)ALLOCATE(40000) = 1;
}

KEPT static void wipe_stack(void) {
    volatile char frame[1 << 14];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 0;
}

int main(void) {
    churn();
    keep();
    lose();
    wipe_stack();
}
