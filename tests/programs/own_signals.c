// Works with every signal blocked, among calls that a stray signal would interrupt, and then has
// libc change the user id of all threads. Prints what it noticed.
#include "burn.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t profiling_ticks;

static void on_profiling_tick(int number) {
    profiling_ticks += number == SIGPROF;
}

NOINLINE static void *work_unreachably(void *barrier) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    int interrupted = 0;
    for (int i = 0; i < 100; i++) {
        burn_ms(1);
        interrupted += poll(NULL, 0, 1) != 0;
    }
    sigdelset(&all, SIGPROF);
    printf("interrupted %d, pending %d\n", interrupted,
           sigtimedwait(&all, NULL, &(struct timespec){0}));
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    pthread_exit(NULL);
}

static int count_timers(void) {
    char line[256];
    int count = 0;
    FILE *file = fopen("/proc/self/timers", "r");
    while (file && fgets(line, sizeof line, file))
        count += strncmp(line, "ID:", 3) == 0;
    return count;
}

int main(void) {
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    int timers = count_timers();
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t worker;
    pthread_create(&worker, NULL, work_unreachably, &barrier);
    pthread_barrier_wait(&barrier);
    printf("setuid gave %d\n", setuid(getuid()));
    pthread_barrier_wait(&barrier);
    pthread_join(worker, NULL);
    signal(SIGPROF, on_profiling_tick);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (profiling_ticks < 10)
        spin(1000);
    printf("%d timers left behind\n", count_timers() - timers);
    return 0;
}
