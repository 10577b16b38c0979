// Each scenario says "hung" once its threads are about to block for good, and ends with its input.
// A comment at the end of a line lets a test find that line.
#include "burn.h"
#include "scenarios.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t accounts, ledger;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both_have_one;

NOINLINE static void *debit(void *result) {
    pthread_mutex_lock(&accounts);
    pthread_barrier_wait(&both_have_one);
    pthread_mutex_lock(&ledger); // wants the ledger
    return result;
}

NOINLINE static void *credit(void *result) {
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both_have_one);
    pthread_mutex_lock(&accounts); // wants the accounts
    return result;
}

NOINLINE static void *audit(void *result) {
    usleep(20000);
    pthread_mutex_lock(&ledger);
    return result;
}

NOINLINE static void *rewrite(void *result) {
    pthread_rwlock_wrlock(&table);
    pthread_barrier_wait(&both_have_one);
    pthread_mutex_lock(&ledger);
    return result;
}

NOINLINE static void *look_up(void *result) {
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both_have_one);
    pthread_rwlock_rdlock(&table);
    return result;
}

NOINLINE static void *relock(void *result) {
    pthread_mutex_t *own = calloc(1, sizeof(pthread_mutex_t));
    pthread_mutex_lock(own);
    pthread_mutex_lock(own);
    free(own);
    return result;
}

NOINLINE static void *hold(void *result) {
    pthread_mutex_lock(&ledger);
    pause();
    return result;
}

NOINLINE static void *await_signal(void *result) {
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&accounts);
    pthread_cond_wait(&never, &accounts);
    return result;
}

static void start(const char *name, void *(*routine)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, routine, NULL);
    pthread_setname_np(thread, name);
}

static void prepare(const char *kind) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    if (kind && strcmp(kind, "robust") == 0)
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (kind && strcmp(kind, "recursive") == 0)
        pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&accounts, &attributes);
    pthread_mutex_init(&ledger, &attributes);
    pthread_barrier_init(&both_have_one, NULL, 2);
}

static void await_input(const char *line) {
    usleep(100000);
    puts(line);
    fflush(stdout);
    getchar();
}

static void cycle(char **arguments) {
    prepare(arguments[0]);
    start("debit", debit);
    start("credit", credit);
    start("audit", audit);
    await_input("hung");
}

static void later(char **arguments) {
    await_input("ready");
    cycle(arguments);
}

static void reader(UNUSED char **arguments) {
    prepare(NULL);
    start("rewrite", rewrite);
    start("look_up", look_up);
    await_input("hung");
}

static void itself(UNUSED char **arguments) {
    start("relock", relock);
    await_input("hung");
}

static void no_cycle(UNUSED char **arguments) {
    prepare(NULL);
    start("hold", hold);
    start("audit", audit);
    start("audit", audit);
    start("await_signal", await_signal);
    await_input("hung");
}

static void forked(UNUSED char **arguments) {
    prepare(NULL);
    pthread_mutex_lock(&ledger);
    pid_t child = fork();
    if (!child)
        audit(NULL);
    await_input("hung");
    kill(child, SIGKILL);
}

SCENARIOS(SCENARIO(forked), SCENARIO(cycle), SCENARIO(later), SCENARIO(reader), SCENARIO(itself),
          SCENARIO(no_cycle))
