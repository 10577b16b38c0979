// cpu_odd_frames KIND: works below a frame of that kind.
#include "burn.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

NOINLINE static void work(void) {
    burn_ms(80);
}

static void handler(int number) {
    (void)number;
    work();
    KEEP_FRAME();
}

NOINLINE static void interrupted(int flags) {
    static char own_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    raise(SIGUSR1);
    KEEP_FRAME();
}

// The kernel copies a stack only up to the first page that was never touched.
NOINLINE static void with_frame_of(size_t bytes) {
    char frame[bytes];
    memset(frame, 1, bytes);
    __asm__ volatile("" : : "r"(frame) : "memory");
    work();
    KEEP_FRAME();
}

NOINLINE static void recurse(int depth) {
    if (depth > 1)
        recurse(depth - 1);
    else
        work();
    KEEP_FRAME();
}

NOINLINE static void read_clock(void) {
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 80000000)
        for (int i = 0; i < 10000; i++)
            clock_ns(CLOCK_MONOTONIC_COARSE);
}

// As a JIT compiler would write it: a frame pointer, and no call frame information.
NOINLINE static void through_generated_code(void) {
    // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
    void *page = mmap(NULL, sizeof code, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    mprotect(page, sizeof code, PROT_READ | PROT_EXEC);
    ((void (*)(void (*)(void)))page)(work);
    KEEP_FRAME();
}

int main(int argc, char **argv) {
    const char *kind = argv[1];
    if (strcmp(kind, "signal") == 0)
        interrupted(0);
    else if (strcmp(kind, "signal-stack") == 0)
        interrupted(SA_ONSTACK);
    else if (strcmp(kind, "vdso") == 0)
        read_clock();
    else if (strcmp(kind, "generated") == 0)
        through_generated_code();
    else if (strcmp(kind, "bytes") == 0)
        with_frame_of(strtoul(argv[argc - 1], NULL, 10));
    else
        recurse(atoi(argv[argc - 1]));
    return 0;
}
