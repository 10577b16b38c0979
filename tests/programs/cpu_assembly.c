// cpu_assembly KIND: works in x86-64 code that has no call frame information.
#include "burn.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ROUTINE(name, body)                                                                        \
    void name(long rounds);                                                                        \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body               \
            "\nret\n.size " #name ", . - " #name)
#define LOOP "1: dec %rdi\njnz 1b\n"

ROUTINE(pushes, "push %rbx\npush %r12\n" LOOP "pop %r12\npop %rbx");
// These two leave the return addresses of earlier calls in their frames.
ROUTINE(reserves, "sub $200, %rsp\n" LOOP "add $200, %rsp");
ROUTINE(has_frame, "push %rbp\nmov %rsp, %rbp\nsub $208, %rsp\n" LOOP "leave");
ROUTINE(allocates, "push %rbx\nmov $4321, %edi\ncall malloc@PLT\nmov %rax, %rdi\n"
                   "call free@PLT\npop %rbx");

enum { ROUNDS = 1000000 };

NOINLINE static void litter(int depth) {
    if (depth)
        litter(depth - 1);
    KEEP_FRAME();
}

static void (*volatile through_pointer)(long) = pushes;

__attribute__((noipa)) static void caller(char kind) {
    litter(20);
    if (kind == 'p')
        pushes(ROUNDS);
    else if (kind == 'r')
        reserves(ROUNDS);
    else if (kind == 'h')
        has_frame(ROUNDS);
    else if (kind == 'a')
        allocates(0);
    else
        through_pointer(ROUNDS);
    KEEP_FRAME();
}

// A long run of `imul %rax, %rax` in a frame.
static void (*generate(void))(void) {
    unsigned char *code = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *end = mempcpy(code, "\x55\x48\x89\xe5", 4);
    while (end < code + 4000)
        end = mempcpy(end, "\x48\x0f\xaf\xc0", 4);
    mempcpy(end, "\x5d\xc3", 2);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    return (void (*)(void))code;
}

__attribute__((noipa)) static void outer(const char *kind) {
    void (*volatile unprovable)(char) = caller, (*generated)(void) = generate();
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 80000000) {
        if (strcmp(kind, "generated") == 0)
            for (int i = 0; i < 1000; i++)
                generated();
        else if (strcmp(kind, "twice-indirect") == 0)
            unprovable(*kind);
        else
            caller(*kind);
    }
    KEEP_FRAME();
}

int main(int argc, char **argv) {
    outer(argv[argc - 1]);
    return 0;
}
