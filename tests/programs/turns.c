// turns: threads that share one CPU, while another has a second CPU to itself if there is one.
// Prints the two CPUs.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>

enum { WORK_MS = 150 };

struct worker {
    const char *name;
    int cpu;
    pthread_t thread;
};

static void *work(void *argument) {
    const struct worker *worker = argument;
    pthread_setname_np(pthread_self(), worker->name);
    struct timespec used;
    do {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < WORK_MS);
    return NULL;
}

static void start(struct worker *worker) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(worker->cpu, &only);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
    pthread_create(&worker->thread, &attributes, work, worker);
    pthread_attr_destroy(&attributes);
}

int main(void) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int first = -1, last = -1;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed)) {
            first = first < 0 ? cpu : first;
            last = cpu;
        }
    struct worker workers[] = {{.name = "ping", .cpu = first},
                               {.name = "pong", .cpu = first},
                               {.name = "alone", .cpu = last}};
    for (int i = 0; i < 3; i++)
        start(&workers[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i].thread, NULL);
    printf("%d %d\n", first, last);
}
