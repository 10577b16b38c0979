// Threads that come and go in every way.
#include "marks.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static sem_t arrived;

static void *emit_forever(void *unused) {
    WEFT_BEGIN("forever");
    sem_post(&arrived);
    for (;;)
        EMIT("tick", 1);
    return unused;
}

static void start_and_await(void *(*run)(void *), long count, void *argument) {
    for (long i = 0; i < count; i++)
        pthread_detach(start_thread(run, argument));
    for (long i = 0; i < count; i++)
        sem_wait(&arrived);
}

static void detached(UNUSED char **arguments) {
    start_and_await(emit_forever, 2, NULL);
}

static void *leave(void *unused) {
    WEFT_BEGIN("left by pthread_exit");
    pthread_exit(unused);
}

static void *park(void *zones) {
    EMIT("before parking", (long)zones);
    WEFT_BEGIN("parked");
    sem_post(&arrived);
    for (;;)
        pause();
    return NULL;
}

// The runtime must not be where a cancellation takes effect, even while it waits for room.
static void *emit_though_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    EMIT("after the request", 100000);
    WEFT_BEGIN("cancelled");
    pthread_testcancel();
    return unused;
}

static void *outlive_main(void *main_thread) {
    pthread_join(*(pthread_t *)main_thread, NULL);
    EMIT("after main", 1);
    return NULL;
}

static void exits(UNUSED char **arguments) {
    pthread_join(start_thread(leave, NULL), NULL);
    pthread_join(start_thread(emit_though_cancelled, NULL), NULL);
    static pthread_t main_thread;
    main_thread = pthread_self();
    start_thread(outlive_main, &main_thread);
    WEFT_BEGIN("main leaves");
    pthread_exit(NULL);
}

static void dies(char **how) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    start_and_await(park, 3, (void *)10);
    EMIT("work", 100000);
    WEFT_BEGIN("fatal step");
    WEFT_MESSAGE("last words");
    if (strcmp(*how, "kill") == 0)
        kill(getpid(), SIGKILL);
    if (strcmp(*how, "segv") == 0)
        *(volatile int *)how[1] = 0;
    if (strcmp(*how, "abort") == 0)
        abort();
    _exit(7);
}

static void *emit_own_number(void *number) {
    WEFT_ZONE("short");
    WEFT_ZONE_VALUE((long)number);
    return NULL;
}

static long peak_kb(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void many_short(char **count) {
    long before = peak_kb();
    for (long i = 0; i < atol(*count); i++)
        pthread_join(start_thread(emit_own_number, (void *)i), NULL);
    printf("%ld\n", peak_kb() - before);
}

static void *emit_many(void *count) {
    EMIT("busy", (long)count);
    return NULL;
}

// Each idle thread was busy for a moment, so that it holds one of the pool's chunks if it can.
static void idle_and_busy(UNUSED char **arguments) {
    start_and_await(park, 4000, (void *)200);
    usleep(400000);
    WEFT_MESSAGE("the busy ones start");
    pthread_t other = start_thread(emit_many, (void *)1000000);
    emit_many((void *)1000000);
    pthread_join(other, NULL);
}

static void *name_self(void *by_prctl) {
    if (by_prctl)
        prctl(PR_SET_NAME, "by prctl");
    else
        pthread_setname_np(pthread_self(), "by itself");
    EMIT("named", 1);
    return NULL;
}

static void *wait_for_name(void *unused) {
    sem_wait(&arrived);
    EMIT("named", 1);
    return unused;
}

static void names(UNUSED char **arguments) {
    pthread_join(start_thread(name_self, NULL), NULL);
    pthread_join(start_thread(name_self, &arrived), NULL);
    pthread_t thread = start_thread(wait_for_name, NULL);
    pthread_setname_np(thread, "by its creator");
    sem_post(&arrived);
    pthread_join(thread, NULL);
}

SCENARIOS(SCENARIO(detached), SCENARIO(exits), SCENARIO(dies), SCENARIO(many_short),
          SCENARIO(idle_and_busy), SCENARIO(names))
