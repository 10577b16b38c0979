// probed_server THREADS: answers each line, and aborts if anything about it has changed.
#define _SDT_HAS_SEMAPHORES 1 // NOLINT: the header's name
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))
#define SEMAPHORE(name)                                                                            \
    __attribute__((section(".probes"))) volatile unsigned short shop_##name##_semaphore
SEMAPHORE(job__start);
SEMAPHORE(job__done);
SEMAPHORE(spin);

extern const unsigned char __executable_start[], etext[]; // NOLINT: the linker's names

static volatile int sink;
static volatile long spins;
static sem_t released;
static int (*plugin_function)(int);

CALLED int handle(const char *name, int number) {
    if (shop_job__start_semaphore)
        DTRACE_PROBE1(shop, job__start, name);
    sink += (int)strlen(name);
    DTRACE_PROBE(shop, job__done);
    return number + 1;
}

CALLED long mix(long value, double factor) {
    DTRACE_PROBE1(shop, spin, value);
    return (long)((double)value * factor) + sink * 0;
}

static void *spin(void *unused) {
    for (long i = 0;; i++, spins++)
        if (mix(i, 2) != 2 * i)
            abort();
    return unused;
}

CALLED void park(void) {
    if (sem_wait(&released) != 0)
        abort();
    sink++;
}

CALLED void *parking(void *unused) {
    park();
    sink++;
    return unused;
}

static unsigned long sum_of_code(void) {
    unsigned long sum = 0;
    for (const unsigned char *at = __executable_start; at < etext; at++)
        sum = sum * 31 + *at;
    return sum + shop_job__start_semaphore + shop_job__done_semaphore + shop_spin_semaphore;
}

static void work(void) {
    for (int i = 0; i < 100; i++)
        if (handle("tea", i) != i + 1 || (plugin_function && plugin_function(i) != 0 && sink < 0))
            abort();
}

static void work_in_child(void) {
    if (!fork()) {
        usleep(800000);
        work();
        _exit(0);
    }
    int status;
    if (wait(&status) < 0 || status)
        abort();
}

static void obey(char *line) {
    static pthread_t parked;
    if (strcmp(line, "work") == 0)
        work();
    else if (strcmp(line, "fork") == 0)
        work_in_child();
    else if (strcmp(line, "park") == 0)
        pthread_create(&parked, NULL, parking, NULL), usleep(100000);
    else if (strcmp(line, "release") == 0)
        sem_post(&released), pthread_join(parked, NULL);
    else if (strncmp(line, "load ", 5) == 0)
        plugin_function = (int (*)(int))dlsym(dlopen(line + 5, RTLD_NOW), "jumping");
    for (long before = spins; strcmp(line, "progress") == 0 && spins < before + 100;)
        usleep(100);
    printf("%lu\n", sum_of_code());
    fflush(stdout);
}

int main(int argc, char **argv) {
    pthread_t thread;
    sem_init(&released, 0, 0);
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
        pthread_create(&thread, NULL, spin, NULL);
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    setvbuf(stdin, NULL, _IONBF, 0);
    for (char line[512] = "";; obey(line)) {
        // A recorder that is killed while it has this thread stopped cannot restart the call.
        for (int spare = strcmp(line, "a kill follows") == 0;
             epoll_wait(poller, &event, 1, -1) != 1;)
            if (errno != EINTR || !spare--)
                abort();
        if (!fgets(line, sizeof line, stdin))
            return 0;
        line[strcspn(line, "\n")] = '\0';
    }
}
