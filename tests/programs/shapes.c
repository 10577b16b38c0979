// Programs of different shapes, in which one function can really be made faster.
//
//   shapes SHAPE PERCENT   tuned() takes that much of its usual time
//
// Work is a sleep, so that the shapes need no CPUs; with a third argument it is computation.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define REPEAT(times) for (int turn = 0; turn < (times); turn++)

static int percent, computes, first[2], second[2], queued;
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;

static double cpu_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static inline __attribute__((always_inline)) int work(double ms) {
    for (double end = cpu_ms() + ms; computes && cpu_ms() < end;)
        for (volatile int i = 0; i < 20000; i++) {
        }
    return computes || usleep(ms * 1000);
}

KEPT static int tuned(double ms) {
    return work(ms * percent / 100) + 1;
}

KEPT static int other(double ms) {
    return work(ms) + 1;
}

static void pass(int to) {
    if (write(to, "x", 1) != 1)
        abort();
}

static void take(int from) {
    if (read(from, &(char){0}, 1) != 1)
        abort();
}

static void *call(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

static void in_threads(void (*const *functions)(void)) {
    pthread_t threads[8];
    int count = 0;
    for (; functions[count]; count++)
        pthread_create(&threads[count], NULL, call, functions[count]);
    REPEAT(count)
    pthread_join(threads[turn], NULL);
}

static void in_processes(void (*const *functions)(void)) {
    for (; *functions; functions++)
        if (fork() == 0)
            _exit(call(*functions) != NULL);
    while (wait(NULL) > 0) {
    }
}

#define ALL(...) ((void (*const[])(void)){__VA_ARGS__, NULL})

// clang-format off
static void source(void) { REPEAT (30) other(7), pass(first[1]); }
static void middle(void) { REPEAT (30) take(first[0]), tuned(10), pass(second[1]); }
static void sink(void) { REPEAT (30) take(second[0]), other(3); }
static void pipeline(void) { in_processes(ALL(source, middle, sink)); }

static void long_task(void) { tuned(60); }
static void short_task(void) { other(45); }
static void fork_join(void) { REPEAT (4) in_threads(ALL(long_task, short_task)), other(10); }

static void teller(void) {
    REPEAT (10) other(5), pthread_mutex_lock(&ledger), tuned(8), pthread_mutex_unlock(&ledger);
}
static void convoy(void) { in_threads(ALL(teller, teller, teller, teller)); }

static void clerk(void) {
    REPEAT (10) tuned(10), pthread_mutex_lock(&ledger), other(8), pthread_mutex_unlock(&ledger);
}
static void around_convoy(void) { in_threads(ALL(clerk, clerk, clerk, clerk)); }

static void client(void) { REPEAT (20) other(4), pass(first[0]), take(first[0]); }
static void server(void) { REPEAT (20) take(first[1]), tuned(10), pass(first[1]); }
static void client_server(void) {
    socketpair(AF_UNIX, SOCK_STREAM, 0, first);
    in_processes(ALL(client, server));
}

static void even_phases(void) { REPEAT (12) (turn % 2 ? other(6) : tuned(30)), pthread_barrier_wait(&barrier); }
static void all_phases(void) { REPEAT (12) other(20), pthread_barrier_wait(&barrier); }
static void phases(void) { in_threads(ALL(even_phases, all_phases)); }

static void change_queue(int by) {
    pthread_mutex_lock(&ledger);
    while (queued + by < 0 || queued + by > 2)
        pthread_cond_wait(&changed, &ledger);
    queued += by;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&ledger);
}
static void producer(void) { REPEAT (30) other(7), change_queue(1); }
static void consumer(void) { REPEAT (30) change_queue(-1), tuned(10); }
static void queue(void) { in_threads(ALL(producer, consumer)); }

static void needed(void) { other(300); }
static void busy(void) { tuned(250); }
static void bystander(void) { in_threads(ALL(needed, busy)); }

// One that nearly always finds the lock free, and one that is often inside it.
static void visitor(void) { REPEAT (10) tuned(29), pthread_mutex_lock(&ledger), pthread_mutex_unlock(&ledger); }
static void *resident(void *unused) {
    for (;;) pthread_mutex_lock(&ledger), other(1), pthread_mutex_unlock(&ledger), other(1);
    return unused;
}
static void brief_waits(void) { pthread_create(&(pthread_t){0}, NULL, resident, NULL), visitor(); }

static void count_down(void) {
    pthread_mutex_lock(&ledger);
    if (--queued == 0) pthread_cond_signal(&changed);
    pthread_mutex_unlock(&ledger);
}
static void long_part(void) { tuned(300), count_down(); }
static void short_part(void) { other(240), count_down(); }
static void wait_group(void) {
    queued = 2;
    pthread_create(&(pthread_t){0}, NULL, call, long_part), pthread_create(&(pthread_t){0}, NULL, call, short_part);
    pthread_mutex_lock(&ledger);
    while (queued) pthread_cond_wait(&changed, &ledger);
}

static void job(void) { tuned(100); }
// clang-format on

#define SHAPE(name)                                                                                \
    { #name, name }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {SHAPE(pipeline),    SHAPE(fork_join),  SHAPE(convoy),    SHAPE(around_convoy),
                  SHAPE(phases),      SHAPE(queue),      SHAPE(bystander), SHAPE(client_server),
                  SHAPE(brief_waits), SHAPE(wait_group), SHAPE(job)};
    percent = atoi(argv[2]);
    computes = argc > 3;
    pthread_barrier_init(&barrier, NULL, 2);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(shapes[i].name, argv[1]) == 0 && pipe(first) == 0 && pipe(second) == 0)
            return shapes[i].run(), 0;
    return 1;
}
