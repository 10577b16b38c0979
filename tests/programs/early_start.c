// Allocates one block. With RESOLVES it runs code of its own before libc has started.
#include <stdio.h>
#include <stdlib.h>

static void *volatile block;

#ifdef RESOLVES
static int successor(int value) {
    return value + 1;
}

__attribute__((used)) static int (*choose(void))(int) {
    return successor;
}

int chosen(int value) __attribute__((ifunc("choose")));
#endif

__attribute__((noinline)) static void make_block(void) {
    block = malloc(777777);
}

int main(void) {
#ifdef RESOLVES
    printf("%d\n", chosen(1));
#endif
    make_block();
    return 0;
}
