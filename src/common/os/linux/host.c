#include "os/host.h"

#include "arch.h"

#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-non-const-parameter): another system changes them
// Each thread would reserve 64 MiB for an arena of its own.
void host_start(int *argc, char ***argv) {
    (void)argc, (void)argv;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

void host_describe(char *text, size_t size) {
    struct utsname system;
    uname(&system);
    snprintf(text, size, "%s %s %s", system.sysname, system.release, system.machine);
}

struct host_identity host_identify(void) {
    struct host_identity identity = {0};
    gethostname(identity.name, sizeof identity.name - 1);
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        if (fscanf(file, "%63s", identity.boot_id) != 1)
            identity.boot_id[0] = '\0';
        fclose(file);
    }
    return identity;
}

uint32_t host_processors(void) {
    return (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
}

uint32_t host_own_processors(void) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint32_t)CPU_COUNT(&cpus) : CPU_SETSIZE;
}

uint64_t host_page_bytes(void) {
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

bool host_random(void *bytes, size_t size) {
    return getrandom(bytes, size, 0) == (ssize_t)size;
}

// The kernel offers the counter as a clock source only if it has passed its checks.
bool host_trusts_ticks(void) {
    char sources[256] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
    if (!file)
        return false;
    bool is_read = fgets(sources, sizeof sources, file);
    fclose(file);
    char *rest = sources;
    for (char *source; is_read && (source = strsep(&rest, " \n"));)
        if (strcmp(source, ARCH_CLOCK_SOURCE) == 0)
            return true;
    return false;
}

uint32_t host_clock_step_ns(void) {
    return 1;
}

int helper_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    enum { HELPER_STACK_BYTES = 2 << 20 }; // the demangler needs about 1 MiB for the longest names
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HELPER_STACK_BYTES);
    int status = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status == 0)
        pthread_setname_np(*thread, name);
    return status;
}

// On Linux this is the calling thread's priority, not the process's.
void helper_thread_lower_priority(void) {
    enum { NICENESS = 10 }; // not the lowest: the thread shares locks with those that drain
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
}

// glibc grows a thread's arena with mprotect, which waits for any thread that was preempted in a
// page fault, and lends it no priority. What the arena has once had, it gets back without that
// call.
static void stretch_arena(void) {
    enum { BLOCK_BYTES = 120 << 10, BLOCKS = 400 }; // malloc would map a larger block by itself
    void *volatile blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(BLOCK_BYTES);
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

// With a limit on real time, the kernel would kill a thread that works for long.
bool helper_thread_hurry(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_RTTIME, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY ||
        sched_getscheduler(0) != SCHED_OTHER ||
        sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
                           &(struct sched_param){.sched_priority = 1}) != 0)
        return false;
    // Under a limit, that room may be what another thread needs.
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY)
        stretch_arena();
    return true;
}

void helper_lock_init(pthread_mutex_t *lock) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(lock, &attributes) != 0)
        pthread_mutex_init(lock, NULL);
    pthread_mutexattr_destroy(&attributes);
}

bool host_is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

void host_survive_file_limit(void) {
    signal(SIGXFSZ, SIG_IGN);
}

void host_end_as_interrupted(void) {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, NULL);
}
