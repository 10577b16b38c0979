// cpu_books KIND [NUMBER]: uses CPU time in ways that samples tend to miss.
#include "burn.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

static long length_ns;

NOINLINE static void spin_for(long ns) {
    for (long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 20000; i++)
            __asm__ volatile("");
}

static void *worker(void *unused) {
    spin_for(length_ns);
    KEEP_FRAME();
    return unused;
}

static int other_worker(void *unused) {
    (void)unused;
    spin_for(length_ns);
    KEEP_FRAME();
    return 0;
}

// 300 ms in one kind of thread, and 100 ms in another.
static void run_brief_threads(void) {
    for (long i = 0; i < 400000000 / length_ns; i++) {
        pthread_t thread;
        if (i % 4)
            pthread_create(&thread, NULL, worker, NULL);
        else
            thrd_create(&thread, other_worker, NULL);
        pthread_join(thread, NULL);
    }
}

static void run_brief_processes(void) {
    for (long i = 0; i < 400000000 / length_ns; i++) {
        if (fork() == 0) {
            worker(NULL);
            _exit(0);
        }
        wait(NULL);
    }
}

NOINLINE static void with_buffer(size_t bytes) {
    char *line = alloca(bytes);
    line[0] = 0;
    spin_for(150000000);
    __asm__ volatile("" : : "r"(line) : "memory");
}

NOINLINE static void recurse(size_t depth) {
    volatile char frame[100] = {0};
    if (depth)
        recurse(depth - 1);
    else
        spin_for(150000000);
    frame[0]++;
}

static void (*volatile go_deep)(size_t);

#define PHASE(name)                                                                                \
    __attribute__((noipa)) static void name(size_t size) {                                         \
        go_deep(size);                                                                             \
        KEEP_FRAME();                                                                              \
    }
PHASE(first_phase)
PHASE(second_phase)

static void *run_phases(void *size) {
    first_phase((size_t)size);
    second_phase((size_t)size);
    KEEP_FRAME();
    return NULL;
}

int main(int argc, char **argv) {
    long number = strtol(argv[argc - 1], NULL, 10);
    length_ns = number * 1000;
    go_deep = strcmp(argv[1], "buffer") == 0 ? with_buffer : recurse;
    pthread_t thread;
    if (strcmp(argv[1], "threads") == 0)
        run_brief_threads();
    else if (strcmp(argv[1], "processes") == 0)
        run_brief_processes();
    else if (pthread_create(&thread, NULL, run_phases, (void *)number) == 0)
        pthread_join(thread, NULL);
    return 0;
}
