// A master with workers, to attach to. It obeys each line of its input, and answers with one.
// A worker is blocked until "go". It then works once, names itself on the output, and ends.
#include "burn.h"
#include "marks.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { MOST_BORN_IN_STORM = 150, BALLAST_BYTES = 128 << 20 };

static int gate[2], never[2], ready[2];
static int work_ms;
static atomic_bool is_stormy;
static atomic_int born_in_storm;

static void await_closing(int descriptor) {
    REQUIRE(read(descriptor, &(char){0}, 1) == 0);
}

// The kernel reports the mapping once for each set of events that the thread has.
NOINLINE static void *serve(UNUSED void *unused) {
    await_closing(gate[0]);
    REQUIRE(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0) !=
            MAP_FAILED);
    EMIT("request", 3);
    burn_ms(work_ms);
    dprintf(STDOUT_FILENO, "%d ", gettid());
    return NULL;
}

static bool is_child(const char *name) {
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child)
        return false;
    prctl(PR_SET_NAME, name);
    close(gate[1]);
    close(never[1]);
    return true;
}

static void reap_all(void) {
    while (wait(NULL) > 0)
        continue;
}

static void say_ready(void) {
    REQUIRE(write(ready[1], "", 1) == 1);
}

static void await_ready(void) {
    REQUIRE(read(ready[0], &(char){0}, 1) == 1);
}

// It has two threads, and a child of its own.
static void add_worker(void) {
    if (is_child("worker")) {
        if (is_child("helper")) {
            say_ready();
            serve(NULL);
            _exit(0);
        }
        pthread_t second = start_thread(serve, NULL);
        say_ready();
        serve(NULL);
        pthread_join(second, NULL);
        reap_all();
        _exit(0);
    }
    await_ready();
    await_ready();
}

static void add_idler(bool is_private) {
    if (is_child("idler")) {
        prctl(PR_SET_DUMPABLE, !is_private);
        say_ready();
        await_closing(never[0]);
        _exit(0);
    }
    await_ready();
}

// Every other child passes on to a child of its own before it works.
static void *fork_without_pause(UNUSED void *unused) {
    for (int number; is_stormy && (number = born_in_storm++) < MOST_BORN_IN_STORM;) {
        if (is_child("worker")) {
            if (number % 2)
                is_child("helper");
            serve(NULL);
            reap_all();
            _exit(0);
        }
    }
    return NULL;
}

// Small pages make each fork take long, so that attaching is sure to fall within one.
static void start_storm(pthread_t *forkers) {
    char *ballast =
        mmap(NULL, BALLAST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(ballast, BALLAST_BYTES, MADV_NOHUGEPAGE);
    memset(ballast, 1, BALLAST_BYTES);
    is_stormy = true;
    for (int i = 0; i < 2; i++)
        forkers[i] = start_thread(fork_without_pause, NULL);
}

static void go(void) {
    close(gate[1]);
    close(never[1]);
    serve(NULL);
    reap_all();
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && pipe(gate) == 0 && pipe(never) == 0 && pipe(ready) == 0);
    work_ms = atoi(argv[1]);
    pthread_t forkers[2] = {0};
    for (char line[64]; fgets(line, sizeof line, stdin); dprintf(STDOUT_FILENO, "\n")) {
        if (strcmp(line, "worker\n") == 0) {
            add_worker();
        } else if (strcmp(line, "idler\n") == 0 || strcmp(line, "private\n") == 0) {
            add_idler(*line == 'p');
        } else if (strcmp(line, "mark\n") == 0) {
            EMIT("mark", 1);
        } else if (strcmp(line, "storm\n") == 0) {
            start_storm(forkers);
        } else if (strcmp(line, "calm\n") == 0) {
            is_stormy = false;
            for (int i = 0; i < 2; i++)
                pthread_join(forkers[i], NULL);
        } else if (strcmp(line, "go\n") == 0) {
            go();
        }
    }
    return 3;
}
