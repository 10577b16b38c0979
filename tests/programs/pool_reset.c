// Each round fills an arena and gives all of it up at once. One block of another pool stays.
#include "tracy/TracyC.h"
#include "weft.h"

static char arenas[100][64 << 10];

int main(void) {
    WEFT_ALLOC("other", arenas, 5);
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 64; i++)
            WEFT_ALLOC("arena", arenas[round % 50] + i * 1024, 1024);
        if (round % 2)
            WEFT_FREE_ALL("arena");
        else
            TracyCMemoryDiscard("arena");
    }
}
