// Spins on the clock for half a second, and prints the percentage of it that short gaps took.
// Unlike a program's run time, that does not change with the speed of the machine.
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { SHORTEST_GAP_NS = 500, LONGEST_GAP_NS = 200000, TOTAL_NS = 500000000 };

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int main(void) {
    int64_t counted_ns = 0, taken_ns = 0;
    for (int64_t last_ns = now_ns(), gap_ns; counted_ns < TOTAL_NS; last_ns += gap_ns) {
        gap_ns = now_ns() - last_ns;
        if (gap_ns > LONGEST_GAP_NS) // another process had the CPU
            continue;
        counted_ns += gap_ns;
        taken_ns += gap_ns > SHORTEST_GAP_NS ? gap_ns : 0;
    }
    printf("%f\n", 100.0 * (double)taken_ns / (double)counted_ns);
    return 0;
}
