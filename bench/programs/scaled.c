// scaled DIMENSION COUNT FOLDER: has COUNT of one thing, and prints its own CPU time in seconds.
// For "modules" the folder has 0.so, 1.so and so on, each a build of this file.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft.h>

enum { STEPS_PER_FRAME = 100, STEPS_PER_TASK = 20, STACK_DEPTH = 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

__attribute__((noinline)) void step(void) {
    WEFT_ZONE("step");
    void *volatile block = malloc(48);
    free(block);
}

static void run_frame(long number, int steps) {
    WEFT_ZONE("frame");
    WEFT_FLOW_BEGIN("job", number);
    WEFT_SPAN_BEGIN("load", number);
    for (int i = 0; i < steps; i++)
        step();
    WEFT_SPAN_END("load", number);
    WEFT_FLOW_END("job", number);
    WEFT_COUNTER("number", number);
    WEFT_MESSAGE("frame %ld", number);
    WEFT_FRAME("main");
}

// All are alive at once, and all wait for the lock.
static void *run_thread(void *number) {
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(&lock);
    run_frame((long)number, STEPS_PER_TASK);
    usleep(1);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void make_threads(long count) {
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], &attributes, run_thread, (void *)i) != 0)
            exit(1);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void make_process(long number) {
    pid_t child = fork();
    if (!child) {
        for (int frame = 0; frame < 3; frame++)
            run_frame(number, STEPS_PER_TASK);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

// The bits of `path` choose the calls and zones on the way down.
static void descend(long path, int depth);

#define BRANCH(name)                                                                               \
    __attribute__((noinline)) static void name(long path, int depth) {                             \
        WEFT_FUNCTION();                                                                           \
        descend(path, depth - 1);                                                                  \
    }
BRANCH(left)
BRANCH(right)

static inline void descend(long path, int depth) {
    if (depth)
        (path >> (depth - 1) & 1 ? right : left)(path, depth);
    else
        step();
}

static void use_module(const char *folder, long number) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%ld.so", folder, number);
    void *module = dlopen(path, RTLD_NOW);
    if (!module)
        exit(1);
    ((void (*)(void))dlsym(module, "step"))();
}

static void use_name(long number) {
    char name[32];
    snprintf(name, sizeof name, "request %ld", number);
    WEFT_ZONE_DYNAMIC(name);
}

static double cpu_seconds(int who) {
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    const char *dimension = argv[1];
    long count = atol(argv[2]);
    if (strcmp(dimension, "threads") == 0)
        make_threads(count);
    for (long i = 0; strcmp(dimension, "events") == 0 && i < count / STEPS_PER_FRAME; i++)
        run_frame(i, STEPS_PER_FRAME);
    for (long i = 0; strcmp(dimension, "processes") == 0 && i < count; i++)
        make_process(i);
    for (long i = 0; strcmp(dimension, "stacks") == 0 && i < count; i++)
        descend(i, STACK_DEPTH);
    for (long i = 0; strcmp(dimension, "modules") == 0 && i < count; i++)
        use_module(argv[3], i);
    for (long i = 0; strcmp(dimension, "names") == 0 && i < count; i++)
        use_name(i);
    printf("%f\n", cpu_seconds(RUSAGE_SELF) + cpu_seconds(RUSAGE_CHILDREN));
    return 0;
}
