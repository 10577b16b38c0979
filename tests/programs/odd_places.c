// Runs middle() and leaf() from places where code or stacks seldom are.
#include "burn.h"
#include "scenarios.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <ucontext.h>
#include <unistd.h>

void *volatile kept;

__attribute__((aligned(4096))) NOINLINE static void leaf(void) {
    volatile char room[200];
    room[0] = 0;
    kept = malloc(4321 + room[0]);
    burn_ms(80);
}

NOINLINE static void middle(void) {
    leaf();
    KEEP_FRAME();
}

void run_middle(void);
NOINLINE void run_middle(void) {
    middle();
    KEEP_FRAME();
}

static void plain(UNUSED char **arguments) {
    run_middle();
}

static void memfd(char **arguments) {
    char path[32];
    int file = open(arguments[0], O_RDONLY), descriptor = memfd_create("plugin", 0);
    while (sendfile(descriptor, file, NULL, 1 << 20) > 0)
        continue;
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    ((void (*)(void))dlsym(dlopen(path, RTLD_NOW), "run_middle"))();
}

// As programs do that want their code in huge pages.
static void copied_text(char **arguments) {
    static char copy[4096];
    void *page = (void *)leaf;
    memcpy(copy, page, sizeof copy);
    int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    void *fresh = mmap(NULL, sizeof copy, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mremap(memcpy(fresh, copy, sizeof copy), sizeof copy, sizeof copy,
           MREMAP_MAYMOVE | MREMAP_FIXED, page);
    mprotect(page, sizeof copy, PROT_READ | PROT_EXEC);
    if (arguments[0] && write(STDOUT_FILENO, "\n", 1) == 1)
        for (;;)
            run_middle();
    run_middle();
}

static char other_stack[1 << 16];

static void fiber(UNUSED char **arguments) {
    ucontext_t outside, inside;
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    inside.uc_link = &outside;
    makecontext(&inside, run_middle, 0);
    swapcontext(&outside, &inside);
}

static void handle(UNUSED int number) {
    run_middle();
    KEEP_FRAME();
}

static void signal_stack(UNUSED char **arguments) {
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

SCENARIOS(SCENARIO(plain), SCENARIO(memfd), SCENARIO(copied_text), SCENARIO(fiber),
          SCENARIO(signal_stack))
