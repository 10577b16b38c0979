// A program to attach to. It obeys each line of its input, and answers with one.
#include "burn.h"
#include "marks.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

static sem_t has_work, is_done;
static void (*work)(long count);
static long work_count;

static void *serve(UNUSED void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    for (sem_post(&is_done);; sem_post(&is_done)) {
        while (sem_wait(&has_work) != 0)
            continue;
        work(work_count);
    }
    return NULL;
}

static void await_worker(void) {
    while (sem_wait(&is_done) != 0)
        continue;
}

static void on_worker(void (*function)(long count), long count) {
    work = function;
    work_count = count;
    sem_post(&has_work);
    await_worker();
}

NOINLINE static void emit(long count) {
    errno = EDOM;
    EMIT("step", count);
    WEFT_MESSAGE_STACK("emitted %ld", count);
    REQUIRE(errno == EDOM);
}

NOINLINE static void burn(long ms) {
    burn_ms((int)ms);
}

static void *burn_anew(void *ms) {
    pthread_setname_np(pthread_self(), "newcomer");
    burn((long)ms);
    return NULL;
}

static void fork_and_emit(long count) {
    pid_t child = fork();
    if (!child) {
        emit(count);
        _exit(7);
    }
    REQUIRE(wait_for(child) == 7 << 8);
}

static void do_nothing(void) {}

static void run_plugin(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    REQUIRE(plugin);
    ((void (*)(void (*)(void)))dlsym(plugin, "run"))(do_nothing);
}

static void forbid_sockets(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
}

static void on_alarm(UNUSED int number) {
    WEFT_ZONE("handler");
}

// A robust mutex of its own shares the thread's list with weft's.
static void *work_briefly(UNUSED void *unused) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_t mutex;
    pthread_mutex_init(&mutex, &attributes);
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    WEFT_BEGIN("outer");
    EMIT("inner", 20);
    WEFT_COUNTER("rounds", 1);
    WEFT_END();
    REQUIRE(pthread_mutex_unlock(&mutex) == 0);
    return NULL;
}

static void *rage(void *starts_threads) {
    for (;;) {
        work_briefly(NULL);
        if (starts_threads)
            pthread_join(start_thread(work_briefly, NULL), NULL);
        usleep(20);
    }
    return NULL;
}

static void storm(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (long i = 0; i < 3; i++)
        pthread_detach(start_thread(rage, (void *)(i / 2)));
}

// While one thread joins, the events of others are not recorded yet.
static void await_joining(void) {
    static struct weft_site site = {0, "joined", "", "", 0, 0};
    for (uint64_t before = site.cache; site.cache == before; weft_end())
        weft_begin(&site);
}

static void obey(const char *verb, const char *object) {
    long number = atol(object);
    if (strcmp(verb, "emit") == 0) {
        emit(number);
        on_worker(emit, number);
    } else if (strcmp(verb, "burn") == 0) {
        on_worker(burn, number);
        pthread_join(start_thread(burn_anew, (void *)number), NULL);
    } else if (strcmp(verb, "fork") == 0) {
        fork_and_emit(number);
    } else if (strcmp(verb, "plugin") == 0) {
        run_plugin(object);
    } else if (strcmp(verb, "filter") == 0) {
        forbid_sockets();
    } else if (strcmp(verb, "join") == 0) {
        await_joining();
    } else if (strcmp(verb, "storm") == 0) {
        storm();
    }
}

int main(void) {
    sem_init(&has_work, 0, 0);
    sem_init(&is_done, 0, 0);
    start_thread(serve, NULL);
    await_worker();
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        WEFT_END(); // of a zone that may have begun before the recording
        char *verb = strtok(line, " \n"), *object = strtok(NULL, "\n");
        obey(verb, object ? object : "");
        WEFT_BEGIN("idle");
        puts(WEFT_RECORDING() ? "recording" : "off");
        fflush(stdout);
    }
    return 3;
}
