// Spends nearly all its time inside weft's runtime.
#include "burn.h"

#include <weft.h>

NOINLINE static void emit(int number) {
    WEFT_ZONE("zone");
    if (number % 8 == 0)
        WEFT_MESSAGE("%d %f", number, number / 3.0);
}

int main(void) {
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 100000000)
        for (int i = 0; i < 10000; i++)
            emit(i);
    return 0;
}
