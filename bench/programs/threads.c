// threads short COUNT: starts that many threads, one after another, each with one zone.
// threads busy COUNT: two threads emit that many zones each; prints their CPU nanoseconds per zone.
// Built with -DFLOOR, a zone is only two clock reads and two stores.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef FLOOR
#include <x86intrin.h>
static __thread volatile uint64_t ring[4096];
static __thread unsigned cursor;
#define WEFT_BEGIN(name) (ring[cursor++ % 4096] = __rdtsc())
#define WEFT_END() (ring[cursor++ % 4096] = __rdtsc())
#else
#include <weft.h>
#endif

static long zones_per_thread = 1;

__attribute__((noinline)) static void zone(void) {
    WEFT_BEGIN("zone");
    WEFT_END();
}

static void *emit(void *unused) {
    for (long i = 0; i < zones_per_thread; i++)
        zone();
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    pthread_t threads[2];
    if (strcmp(argv[1], "short") == 0) {
        for (long left = atol(argv[2]); left; left--) {
            pthread_create(&threads[0], NULL, emit, NULL);
            pthread_join(threads[0], NULL);
        }
        return 0;
    }
    zones_per_thread = atol(argv[2]);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, emit, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    printf("%.2f\n", (cpu.tv_sec * 1e9 + cpu.tv_nsec) / (2.0 * zones_per_thread));
}
