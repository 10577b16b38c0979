// A zone that computes, one that sleeps, and one that waits for another thread.
// Prints the CPU time of the main thread in nanoseconds, and the CPU that it kept to.
#include "burn.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>
#include <weft.h>

static sem_t wanted, delivered;

NOINLINE static void compute(void) {
    WEFT_ZONE("compute");
    burn_ms(50);
}

NOINLINE static void nap(void) {
    WEFT_ZONE("nap");
    usleep(20000);
}

NOINLINE static void await_delivery(void) {
    WEFT_ZONE("await");
    sem_post(&wanted);
    sem_wait(&delivered);
}

static void *deliver(void *argument) {
    pthread_setname_np(pthread_self(), "courier");
    sem_wait(&wanted);
    usleep(100000);
    sem_post(&delivered);
    return argument;
}

static int keep_to_last_cpu(void) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    int cpu = CPU_SETSIZE - 1;
    while (!CPU_ISSET(cpu, &cpus))
        cpu--;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    return cpu;
}

int main(void) {
    int cpu = keep_to_last_cpu();
    sem_init(&wanted, 0, 0);
    sem_init(&delivered, 0, 0);
    pthread_t courier;
    pthread_create(&courier, NULL, deliver, NULL);
    int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    WEFT_FRAME("main");
    compute();
    for (int i = 0; i < 3; i++)
        nap();
    await_delivery();
    WEFT_FRAME("main");
    printf("%lld %d\n", (long long)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns), cpu);
    pthread_join(courier, NULL);
    return 0;
}
