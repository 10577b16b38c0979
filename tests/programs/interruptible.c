// Spends much of its time in system calls that a signal would end with EINTR, and the rest in two
// functions, 3 to 1. Prints how many calls failed.
#include "burn.h"

#include <poll.h>
#include <stdio.h>

NOINLINE static void larger_part(void) {
    burn_ms(60);
}

NOINLINE static void smaller_part(void) {
    burn_ms(20);
}

// The kernel goes through the whole list before it looks for a signal.
NOINLINE static int wait_briefly(void) {
    static struct pollfd none[1000];
    int failures = 0;
    for (size_t i = 0; i < sizeof none / sizeof *none; i++)
        none[i].fd = -1;
    for (int i = 0; i < 300; i++)
        failures += poll(none, sizeof none / sizeof *none, 0) != 0;
    return failures;
}

int main(void) {
    int failures = 0;
    for (int round = 0; round < 25; round++) {
        larger_part();
        failures += wait_briefly();
        smaller_part();
    }
    printf("%d interrupted\n", failures);
    return 0;
}
