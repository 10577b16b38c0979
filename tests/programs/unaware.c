// A server that knows nothing of weft. It does what each line of its input says, and answers with a
// line. Its argument starts threads that check themselves: a for allocation, f for fork, d for
// dlopen, l for locks, v for vector registers, e for errno and sleeps, s for signals.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s\n", #condition), abort()))

static void *volatile kept[100000];
static size_t kept_count;
static volatile unsigned long rounds[128];
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
// As libraries keep them, from before any recording.
static void (*volatile release)(void *) = free;

KEPT static void grow_cache(void) {
    for (int i = 0; i < 1000; i++)
        kept[kept_count++] = memset(malloc(1000), 1, 1000);
}

KEPT static void grow_much(void) {
    for (int i = 0; i < 20000; i++)
        kept[kept_count++] = malloc(4000);
}

KEPT static void churn(void) {
    for (int i = 0; i < 500; i++) {
        void *volatile block = calloc(3, 100);
        block = realloc(block, 5000);
        release(block);
        CHECK(posix_memalign((void **)&block, 64, 77) == 0);
        free(block);
    }
}

KEPT static void map_table(void) {
    kept[kept_count++] = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

KEPT static void *wait_for_ledger(void *unused) {
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    return unused;
}

KEPT static void hold_ledger(void) {
    pthread_t waiter;
    pthread_mutex_lock(&ledger);
    pthread_create(&waiter, NULL, wait_for_ledger, NULL);
    usleep(100000);
    pthread_mutex_unlock(&ledger);
    pthread_join(waiter, NULL);
}

static void in_child(void (*work)(void)) {
    int status;
    pid_t child = fork();
    if (!child) {
        work();
        _exit(7);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 7 << 8);
}

static void allocate(void) {
    static _Thread_local unsigned char *blocks[64];
    for (size_t i = 0; i < 64; i++) {
        CHECK(!blocks[i] || blocks[i][i * 37] == i);
        if (i % 2)
            free(blocks[i]);
        blocks[i] = memset(realloc(i % 2 ? NULL : blocks[i], i * 37 + 1 + rounds['a'] % 999),
                           (int)i, i * 37 + 1);
    }
}

static void load(void) {
    void *library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(library && dlsym(library, "cos") && dlclose(library) == 0);
    usleep(200);
}

static void lock(void) {
    static unsigned long first, second;
    pthread_mutex_lock(&ledger);
    CHECK(first++ == second++);
    pthread_mutex_unlock(&ledger);
}

#ifdef __x86_64__
__attribute__((target_clones("avx2", "default")))
#endif
static void
use_vectors(void) {
    typedef long vector __attribute__((vector_size(32)));
    vector sum = {0};
    for (long i = 0; i < 1000000; i++) {
        sum += (vector){1, 2, 3, 4};
        __asm__ volatile("" : "+r"(i));
        sum ^= sum >> 62;
    }
    CHECK(sum[0] == 1000000 && sum[3] == 4000000);
}

static void sleep_soundly(void) {
    sigset_t mask;
    errno = EDOM;
    CHECK(nanosleep(&(struct timespec){0, 3000000}, NULL) == 0 && errno == EDOM);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    CHECK(sigismember(&mask, SIGALRM) && !sigismember(&mask, SIGTERM));
}

static void on_alarm(int signal) {
    (void)signal;
    for (volatile int i = 0; i < 20000; i++)
        continue;
}

static void *repeat(void *argument) {
    int kind = *(unsigned char *)argument;
    if (kind == 's') {
        sigset_t none;
        sigemptyset(&none);
        pthread_sigmask(SIG_SETMASK, &none, NULL);
        signal(SIGALRM, on_alarm);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    }
    for (;; rounds[kind]++) {
        if (kind == 'f')
            in_child(allocate);
        else
            (kind == 'd'   ? load
             : kind == 'l' ? lock
             : kind == 'v' ? use_vectors
             : kind == 'e' ? sleep_soundly
                           : allocate)();
        if (strchr("afls", kind) && rounds[kind] % (kind == 'f' ? 1 : 100) == 0 &&
            !getenv("FLAT_OUT"))
            usleep(kind == 'f' ? 2000 : 500);
    }
    return NULL;
}

// Each kind of thread must still get on.
static void await_progress(const char *kinds) {
    for (; *kinds; kinds++)
        for (unsigned long before = rounds[(int)*kinds]; rounds[(int)*kinds] < before + 2;)
            usleep(100);
}

static void print_code(void) {
    const void *functions[] = {malloc, free, realloc, pthread_mutex_lock, mmap, dlclose};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        printf("%lx", *(const unsigned long *)functions[i]);
}

int main(int argc, char **argv);

static void serve_in_handler(int number) {
    (void)number;
    exit(main(1, (char *[]){"unaware", NULL}));
}

int main(int argc, char **argv) {
    const char *kinds = argc > 1 ? argv[1] : "";
    if (strcmp(kinds, "handler") == 0) {
        signal(SIGUSR1, serve_in_handler);
        raise(SIGUSR1);
    }
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarms, NULL);
    for (const char *kind = kinds; *kind; kind++)
        pthread_create(&(pthread_t){0}, NULL, repeat, (void *)kind);
    grow_cache();
    for (char line[64] = ""; printf("\n"), fflush(stdout), fgets(line, sizeof line, stdin);) {
        if (strcmp(line, "grow\n") == 0)
            grow_cache();
        else if (strcmp(line, "grow much\n") == 0)
            grow_much();
        else if (strcmp(line, "shrink\n") == 0)
            while (kept_count)
                free(kept[--kept_count]);
        else if (strcmp(line, "churn\n") == 0)
            churn();
        else if (strcmp(line, "map\n") == 0)
            map_table();
        else if (strcmp(line, "contend\n") == 0)
            hold_ledger();
        else if (strcmp(line, "fork\n") == 0)
            in_child(grow_cache);
        else if (strcmp(line, "exec\n") == 0)
            execv(argv[0], argv);
        else if (strcmp(line, "code\n") == 0)
            print_code();
        else
            await_progress(kinds);
    }
    _exit(0);
}
