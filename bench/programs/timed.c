// timed COMMAND...: runs it on one processor, always the same, and ends standard error with the
// seconds of CLOCK_MONOTONIC at its start and its end.
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void keep_last_processor(void) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
        CPU_CLR(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

int main(int argc, char **argv) {
    keep_last_processor();
    double start_s = now_s();
    if (argc > 1 && fork() == 0) {
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    int status = 1;
    wait(&status);
    fprintf(stderr, "ran %f %f\n", start_s, now_s());
    return status != 0;
}
