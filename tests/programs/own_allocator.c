// Has its own malloc, which holds a lock while it maps memory, and is called before any
// constructor.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int is_locked;

void *malloc(size_t size) {
    if (is_locked++)
        abort();
    void *block = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    is_locked = 0;
    return block;
}

void *calloc(size_t nmemb, size_t size) {
    return malloc(nmemb * size);
}

void free(void *ptr) {
    (void)ptr;
}

static char *text;

static void come_first(void) {
    text = strcpy(malloc(6), "hello");
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = come_first;

int main(void) {
    text = strdup(text);
    puts(text);
    free(text);
}
