// Programs whose heaps the tests know.
#include "marks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#define APART __attribute__((noinline))

static void *volatile kept;

static void *exchanged[64];

// Takes whatever block lies in a slot, and frees it or moves it.
static void *juggle(void *seed) {
    unsigned random = (unsigned)(uintptr_t)seed;
    for (int i = 0; i < 100000; i++) {
        void **slot = &exchanged[rand_r(&random) % 64];
        void *block = __atomic_exchange_n(slot, NULL, __ATOMIC_ACQ_REL);
        block = realloc(block, 2000 + (size_t)rand_r(&random) % 3 * 2000);
        free(__atomic_exchange_n(slot, block, __ATOMIC_ACQ_REL));
    }
    return NULL;
}

static void exchanges(UNUSED char **arguments) {
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        threads[i] = start_thread(juggle, (void *)i);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 64; i++)
        // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI)
        kept = exchanged[i] ? realloc(exchanged[i], 0) : NULL;
}

void *__libc_malloc(size_t size);

static void strangers(char **plugin) {
    free(kept = __libc_malloc(5001));
    void *inherited = kept = malloc(5002);
    pid_t child = fork();
    free(inherited);
    if (!child) {
        kept = malloc(5003);
        _exit(0);
    }
    wait_for(child);
    REQUIRE(dlopen(*plugin, RTLD_NOW | RTLD_DEEPBIND) && dlmopen(LM_ID_NEWLM, *plugin, RTLD_NOW));
    kept = malloc(5004);
}

static void killed(UNUSED char **arguments) {
    for (int i = 0; i < 100000; i++)
        kept = malloc(77);
    raise(SIGKILL);
}

APART static void descend(int levels, size_t size) {
    if (levels)
        descend(levels - 1, size);
    else
        kept = malloc(size);
    __asm__ volatile("");
}

APART static void with_frame_of(size_t bytes, size_t size) {
    char *room = alloca(bytes);
    kept = room;
    descend(0, size);
    kept = NULL;
}

static void depths(UNUSED char **arguments) {
    descend(300, 6001);
    descend(5000, 6002);
    descend(299, 6003);
    with_frame_of(3 << 20, 6004);
    descend(300, 6005);
}

static void mappings(char **file) {
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, 10 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(memory + 2 * page, 3 * page);
    munmap(memory + 1, page);
    memory = mmap(NULL, 20 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(mremap(memory, 20 * page, 30 * page, MREMAP_MAYMOVE), 30 * page);
    memory = mmap(NULL, page, PROT_READ, MAP_PRIVATE, open(*file, O_RDONLY), 0);
    REQUIRE(mremap(memory, page, 2 * page, MREMAP_MAYMOVE) != MAP_FAILED);
    kept = malloc(64 << 20);
    memset(kept, 1, 64 << 20);
    usleep(200000);
}

APART static void marked(UNUSED char **arguments) {
    static char arena[256];
    WEFT_ZONE("with a stack");
    WEFT_ZONE_STACK();
    WEFT_MESSAGE_STACK("with %s", "a stack");
    WEFT_MESSAGE("without");
    EMIT("without", 1);
    WEFT_ALLOC("arena", arena, 100);
    WEFT_ALLOC("handles", (void *)-2, 7);
    WEFT_FREE("arena", arena);
    WEFT_ALLOC("arena", arena + 100, 50);
}

static volatile long handled;

static void take_stack_in_handler(UNUSED int number) {
    WEFT_MESSAGE_STACK("handler");
    handled++;
}

static void interrupted(UNUSED char **arguments) {
    static char other_stack[64 << 10];
    sigaltstack(&(stack_t){other_stack, 0, sizeof other_stack}, NULL);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = take_stack_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (int i = 0; handled < 500; i++) {
        descend(i % 5, 7000 + (size_t)i % 5);
        free(kept);
    }
    signal(SIGALRM, SIG_IGN);
}

static ucontext_t scheduler, fiber;

// Its return address, at the very top of its stack, points into a function with a large frame.
APART static void run_fiber(void) {
    void **return_address = (void **)__builtin_frame_address(0) + 1;
    *return_address = kept;
    for (;;) {
        descend(2, 8001);
        swapcontext(&fiber, &scheduler);
    }
}

APART static void note_return_address(void) {
    kept = __builtin_return_address(0);
}

APART static void have_large_frame(void) {
    char room[2048];
    kept = room;
    note_return_address();
    __asm__ volatile("");
}

static void fibers(UNUSED char **arguments) {
    enum { STACK = 64 << 10 };
    char *stack = mmap(NULL, 2 * STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, STACK, PROT_READ | PROT_WRITE);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){stack, 0, STACK};
    makecontext(&fiber, run_fiber, 0);
    have_large_frame();
    for (int i = 0; i < 10; i++) {
        swapcontext(&scheduler, &fiber);
        descend(1, 8002);
    }
}

static void *call_plugin(void *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    REQUIRE(plugin);
    void *run = dlsym(plugin, "run");
    ((void (*)(void))run)();
    dlclose(plugin);
    return run;
}

static void plugins(char **paths) {
    void *first = call_plugin(paths[0]);
    printf("same address: %d\n", first == call_plugin(paths[1]));
}

static void *call_plugin_often(void *path) {
    for (int i = 0; i < 200; i++)
        call_plugin(path);
    return NULL;
}

static void racing_plugins(char **paths) {
    pthread_t threads[] = {start_thread(call_plugin_often, paths[0]),
                           start_thread(call_plugin_often, paths[1]), start_thread(juggle, NULL)};
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

SCENARIOS(SCENARIO(exchanges), SCENARIO(strangers), SCENARIO(killed), SCENARIO(depths),
          SCENARIO(mappings), SCENARIO(marked), SCENARIO(interrupted), SCENARIO(fibers),
          SCENARIO(plugins), SCENARIO(racing_plugins))
