// stacks SECONDS: four threads that use so much CPU time in all, in calls that change by the
// microsecond and phases that change by the second. Now and then they sleep.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, DEPTH = 24, SHARED_DEPTH = 12, CALLS_PER_SLEEP = 64 };

static __thread uint64_t seed;
static double seconds_each;

static unsigned draw(unsigned limit) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(seed >> 33) % limit;
}

static void descend(unsigned depth, unsigned phase);

#define STEP(k)                                                                  \
    __attribute__((noipa)) static void step##k(unsigned depth, unsigned phase) { \
        if (depth < SHARED_DEPTH || (depth < DEPTH && draw(8)))                  \
            descend(depth + 1, phase);                                           \
        else if (!draw(CALLS_PER_SLEEP))                                         \
            usleep(50);                                                          \
        for (volatile int i = 0; i < 500; i++)                                   \
            continue;                                                            \
    }
STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)

static void (*const steps[])(unsigned, unsigned) = {step0, step1, step2, step3,
                                                    step4, step5, step6, step7};

static void descend(unsigned depth, unsigned phase) {
    unsigned is_astray = depth > SHARED_DEPTH && !draw(8);
    steps[(depth + (depth > 3 ? phase : 0) + is_astray) % 8](depth, phase);
}

static void *work(void *number) {
    seed = (uintptr_t)number;
    for (struct timespec used = {0}; used.tv_sec + used.tv_nsec / 1e9 < seconds_each;) {
        for (int i = 0; i < 100; i++)
            descend(0, (unsigned)used.tv_sec);
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
    return NULL;
}

int main(int argc, char **argv) {
    seconds_each = (argc > 1 ? atof(argv[1]) : 1) / THREADS;
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
