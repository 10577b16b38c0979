// Takes stacks with the macros, below a frame of the C runtime and one of changing size.
#include <stdlib.h>
#include <weft.h>
#include <windows.h>

#define OWN_FRAME __attribute__((noinline))

OWN_FRAME static void mark(void) {
    static char block;
    WEFT_ZONE("marked");
    WEFT_MESSAGE("here");
    WEFT_ALLOC("pool", &block, 1);
    WEFT_FREE("pool", &block);
    free(malloc(9001));
}

OWN_FRAME static int compare(const void *first, const void *second) {
    volatile char *room = __builtin_alloca(*(const size_t *)first + *(const size_t *)second);
    *room = 0;
    mark();
    return 0;
}

OWN_FRAME static void sort(size_t room) {
    qsort((size_t[]){room, room}, 2, sizeof room, compare);
}

int main(void) {
    for (size_t room = 1; room <= 100; room++)
        sort(room * 50);
}
