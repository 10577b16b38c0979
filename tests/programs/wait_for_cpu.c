// Two threads compute for 100 ms each on one CPU, so each keeps the other from running.
#include "burn.h"

#include <pthread.h>
#include <sched.h>
#include <weft.h>

static void *compete(void *start) {
    pthread_barrier_wait(start);
    WEFT_ZONE("compete");
    burn_ms(100);
    return NULL;
}

int main(void) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, 2);
    pthread_t rival;
    pthread_create(&rival, NULL, compete, &start);
    compete(&start);
    pthread_join(rival, NULL);
    return 0;
}
