// Threads that work and sleep by turns, more of them than there are CPUs.
// Prints the id of each, and the length of its turns and its CPU time in nanoseconds.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, TOTAL_NS = 300000000 };

static int64_t cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void *work_and_sleep(void *turn_ns) {
    while (cpu_ns() < TOTAL_NS) {
        for (int64_t end_ns = cpu_ns() + (intptr_t)turn_ns; cpu_ns() < end_ns;)
            for (int i = 0; i < 10000; i++)
                __asm__ volatile("");
        usleep(500);
    }
    printf("%ld %ld %lld\n", syscall(SYS_gettid), (long)turn_ns, (long long)cpu_ns());
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) // turns of 0.5, 2, 8 and 32 ms
        pthread_create(&threads[i], NULL, work_and_sleep, (void *)((intptr_t)500000 << 2 * i));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
