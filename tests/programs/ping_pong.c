// ping_pong ROUNDS: two threads on one CPU hand a byte to and fro.
// Prints the seconds that it took, and how often the kernel says that they were switched out.
#include "burn.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static int there[2], back[2];

NOINLINE static void *pong(void *argument) {
    for (char ball; read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1;)
        continue;
    return argument;
}

NOINLINE static void ping(long rounds) {
    for (char ball = 0; rounds-- && write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1;)
        continue;
    close(there[1]);
}

int main(int argc, char **argv) {
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    if (argc != 2 || pipe(there) || pipe(back) || sched_setaffinity(0, sizeof cpus, &cpus))
        return 1;
    pthread_t partner;
    pthread_create(&partner, NULL, pong, NULL);
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    ping(atol(argv[1]));
    pthread_join(partner, NULL);
    getrusage(RUSAGE_SELF, &after);
    printf("%f %ld\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9,
           after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw);
    return 0;
}
