// Scenes for the scan at exit. A block whose size ends in 1 stays reachable, and one whose size
// ends in 0 or 4 is lost.
#include "weft.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point
#define APART __attribute__((noipa)) static

static void *volatile kept[16], *volatile passing;
static __thread void *volatile own;
static pthread_barrier_t ready;

APART void *holding(size_t size, void *inner) {
    void **block = calloc(1, size);
    block[4] = inner;
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

APART void *block_of(size_t size) {
    return holding(size, NULL);
}

// What a later frame leaves unwritten would pass for its variables.
APART void wipe_stack(void) {
    explicit_bzero((char[4096]){0}, 4096);
}

APART void **map(size_t pages) {
    return mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

APART void lose_and_keep(void) {
    kept[0] = holding(101, holding(111, block_of(300001)));
    kept[1] = (char *)block_of(121) + 50;
    own = block_of(131);
    void **mapping = kept[2] = map(3);
    mapping[700] = block_of(141);
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, block_of(151));
    putenv(strcpy(block_of(161), "PATH=/nowhere"));

    holding(100, holding(110, block_of(300000)));
    void **ring = block_of(120);
    ring[0] = holding(130, ring);
    free(holding(5000, block_of(140)));
    free(holding(64, block_of(150)));
    passing = map(5);
    passing = NULL;
    // The allocator's pointer to the rest of its heap lies inside this one.
    block_of(50004);
}

APART void leave_in_dead_frames(int depth) {
    void *volatile copies[64];
    copies[0] = block_of(240);
    for (int i = 1; i < 64; i++)
        copies[i] = copies[0];
    if (depth)
        leave_in_dead_frames(depth - 1);
    __asm__ volatile("");
}

APART void end_by(const char *way) {
    void *volatile local = block_of(171);
    if (strcmp(way, "exit") == 0)
        exit(0);
    if (strcmp(way, "quick_exit") == 0)
        quick_exit(0);
    if (strcmp(way, "_exit") == 0)
        _exit(0);
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(way, "raw") == 0)
        syscall(SYS_exit_group, 0);
    free(local);
}

static void *wait_for_events(void *unused) {
    own = block_of(211);
    void *volatile local = block_of(221);
    int epoll = epoll_create1(0);
    pthread_barrier_wait(&ready);
    epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
    syscall(SYS_exit_group, 9);
    return local ? unused : NULL;
}

static void *spin_with_a_register(void *unused) {
    void *block = block_of(231);
    pthread_barrier_wait(&ready);
    for (;;)
        __asm__ volatile("" : "+r"(block));
    return unused;
}

static void *churn(void *unused) {
    pthread_barrier_wait(&ready);
    for (;;)
        free(realloc(holding(41, NULL), 2001));
    return unused;
}

static void *lose_and_end(void *argument) {
    leave_in_dead_frames(0);
    return argument ? NULL : argument;
}

APART void start_threads(void) {
    void *(*const bodies[])(void *) = {wait_for_events, spin_with_a_register, churn};
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 4);
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, bodies[i], NULL);
    pthread_create(&thread, NULL, lose_and_end, block_of(210));
    pthread_join(thread, NULL);
    pthread_barrier_wait(&ready);
    usleep(20000);
}

static void *exit_later(void *first) {
    pthread_join((pthread_t)first, NULL);
    end_by("exit");
    return NULL;
}

static ssize_t write_slowly(void *cookie, const char *bytes, size_t size) {
    usleep(300000);
    return cookie ? 0 : write(1, bytes, size);
}

APART void in_a_child(void) {
    void **inherited = kept[3] = holding(301, block_of(311));
    wipe_stack();
    if (fork() == 0) {
        ((void **)inherited[4])[4] = block_of(321);
        free(holding(3000, block_of(330)));
        block_of(344);
        wipe_stack();
        _exit(0);
    }
    wait(NULL);
    if (vfork() == 0)
        _exit(0);
    wait(NULL);
}

APART void in_pools(void) {
    static void *arena[64];
    kept[4] = arena + 8;
    arena[9] = arena + 16;
    WEFT_ALLOC("arena", arena + 8, 41);
    WEFT_ALLOC("arena", arena + 16, 51);
    WEFT_ALLOC("arena", arena + 32, 40);
    WEFT_ALLOC("handles", (void *)7, 77);
}

static void on_a_fiber(void) {
    end_by("exit");
}

APART void exit_on_a_fiber(void) {
    static ucontext_t fiber, home;
    void *volatile local = block_of(401);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = block_of(100001), .ss_size = 100000};
    makecontext(&fiber, on_a_fiber, 0);
    swapcontext(&home, &fiber);
    free(local);
}

int main(int argc, char **argv) {
    const char *scene = argv[1];
    pthread_t thread;
    lose_and_keep();
    wipe_stack();
    if (strcmp(scene, "threads") == 0) {
        start_threads();
    } else if (strcmp(scene, "slow flush") == 0) {
        start_threads();
        fputs("flushed\n", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly}));
    } else if (strcmp(scene, "first ends first") == 0) {
        kept[5] = own;
        pthread_create(&thread, NULL, exit_later, (void *)pthread_self());
        pthread_exit(NULL);
    } else if (strcmp(scene, "children") == 0) {
        in_a_child();
    } else if (strcmp(scene, "pools") == 0) {
        in_pools();
    } else if (strcmp(scene, "fiber") == 0) {
        exit_on_a_fiber();
    } else if (strcmp(scene, "secret") == 0) {
        prctl(PR_SET_DUMPABLE, 0);
    } else if (strcmp(scene, "many") == 0) {
        for (int i = 0; i < 1000000; i++)
            kept[6 + i % 2] = holding(i % 2 ? 61 : 60, kept[6 + i % 2]);
        kept[6] = NULL;
    }
    wipe_stack();
    end_by(argv[argc - 1]);
    leave_in_dead_frames(3);
}
// NOLINTEND(clang-analyzer-unix.Malloc)
