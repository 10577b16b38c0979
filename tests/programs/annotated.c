// annotated SCENE: code whose costly lines and counts of events are known.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <weft.h>

enum { PAGE = 65536 }; // at least one on every system

static volatile unsigned long divisor = 7, sink;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long value) {
    return value / divisor + 0x9e3779b97f4a7c15; // in mix
}

__attribute__((noipa, noinline)) static unsigned long callee(unsigned long value, long rounds) {
    while (rounds--)
        value = value / divisor + 0x9e3779b97f4a7c15;
    return value;
}

__attribute__((noipa, noinline)) static unsigned long work(long rounds) {
    unsigned long value = (unsigned long)getpid();
    for (long i = 0; i < 2 * rounds; i++)
        value = value / divisor + 0x9e3779b97f4a7c15; // a half
    for (long i = 0; i < rounds; i++)
        value = mix(value);           // inlined
    return callee(value, rounds) + 1; // a call
}

__attribute__((noipa, noinline)) static unsigned long walk(long depth) {
    unsigned long sum = 1;
    for (unsigned long i = 0; depth && i < divisor; i++)
        sum += walk(depth - 1) / divisor;
    return sum;
}

__attribute__((noipa, noinline)) static void *touch(void *pages) {
    char *memory = mmap(NULL, (size_t)pages * PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, (size_t)pages * PAGE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < (size_t)pages; i++)
        ((volatile char *)memory)[i * PAGE] = 1; // faults
    munmap(memory, (size_t)pages * PAGE);
    return NULL;
}

static void faults(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, touch, (void *)1000);
    pthread_join(thread, NULL);
    for (long frame = 0; frame < 10; frame++) {
        WEFT_FRAME("frame");
        WEFT_BEGIN("load");
        touch((void *)(frame == 5 ? 2100L : 100L));
        WEFT_END();
        WEFT_ZONE("nap");
        usleep(frame == 5 ? 20000 : 100);
    }
}

static void frames(long rounds) {
    for (long frame = 0; frame < 8; frame++) {
        WEFT_FRAME("frame");
        WEFT_ZONE("update");
        sink = work(frame == 5 ? 3 * rounds : rounds);
    }
}

int main(int count, char **arguments) {
    long rounds = count > 2 ? atol(arguments[2]) : 20 * 1000 * 1000;
    if (strcmp(arguments[1], "faults") == 0)
        faults();
    else if (strcmp(arguments[1], "frames") == 0)
        frames(rounds);
    else if (strcmp(arguments[1], "walk") == 0)
        sink = walk(9);
    else
        sink = work(rounds);
}
