// An allocator whose functions call each other by name, and a dlsym that allocates.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);
size_t malloc_usable_size(void *block);

void *malloc(size_t size) {
    return __libc_malloc(size + 64);
}

void free(void *ptr) {
    __libc_free(ptr);
}

void *calloc(size_t nmemb, size_t size) {
    void *block = __builtin_mul_overflow(nmemb, size, &size) ? NULL : malloc(size);
    return block ? memset(block, 0, size) : NULL;
}

void *realloc(void *ptr, size_t size) {
    void *block = malloc(size);
    if (block && ptr) {
        memcpy(block, ptr, size < malloc_usable_size(ptr) ? size : malloc_usable_size(ptr));
        free(ptr);
    }
    return block;
}

// Older versions of libc allocate like this. The tail call keeps the caller for RTLD_NEXT.
void *dlsym(void *handle, const char *name) {
    static void *(*real)(void *, const char *);
    static char *volatile scratch;
    if (!real)
        real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    scratch = calloc(1, 32);
    scratch = realloc(scratch, 48);
    free(scratch);
    return real(handle, name);
}
