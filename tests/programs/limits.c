// Lives within limits on memory, as its argument says.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <weft.h>

static long status_kib(const char *name) {
    char line[256];
    long value = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, name, strlen(name)) == 0)
            value = strtol(line + strlen(name), NULL, 10);
    fclose(status);
    return value;
}

static void *volatile block;

static void *work(void *unused) {
    for (int i = 0; i < 100000; i++) {
        WEFT_ZONE("work");
    }
    free(block = malloc(100));
    return unused;
}

static void run_a_thread(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    if (pthread_create(&thread, &attributes, work, NULL) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

static void *map(size_t mebibytes) {
    return mmap(NULL, mebibytes << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void lock_all(size_t mebibytes_before) {
    unsigned char is_resident = 0;
    void *early = map(mebibytes_before);
    printf("mlockall: %d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
    mincore(early, 1, &is_resident);
    long before = status_kib("VmLck:");
    map(1);
    printf("resident: %d, locked later: %ld KiB\n", is_resident, status_kib("VmLck:") - before);
    run_a_thread();
    printf("within 8 MiB: %d\n", status_kib("VmLck:") <= 8192);
}

static void on_signal(int number) {
    (void)number;
}

// The smallest that the kernel takes, which a signal's frame may not fit.
static void use_a_signal_stack(void) {
    static char memory[2048];
    stack_t seen;
    sigaltstack(NULL, &seen);
    printf("at first: %d %zu\n", seen.ss_flags, seen.ss_size);
    int result = sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    for (long i = 0; i < 300000000; i++)
        __asm__ volatile("");
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &seen);
    printf("then: %d %d %d %zu\n", result, seen.ss_sp == memory, seen.ss_flags, seen.ss_size);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    sigaltstack(NULL, &seen);
    printf("at last: %d %zu\n", seen.ss_flags, seen.ss_size);
    run_a_thread();
}

int main(int argc, char **argv) {
    size_t mebibytes = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    if (strcmp(argv[1], "lock") == 0) {
        lock_all(mebibytes);
    } else if (strcmp(argv[1], "signal-stack") == 0) {
        use_a_signal_stack();
    } else {
        if (strcmp(argv[1], "limit-and-map") == 0)
            setrlimit(RLIMIT_AS, &(struct rlimit){200000 << 10, 200000 << 10});
        printf("mapped: %d\n", map(mebibytes) != MAP_FAILED);
        run_a_thread();
    }
    return 0;
}
