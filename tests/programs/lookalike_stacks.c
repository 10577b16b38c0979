// Allocates through random chains of three functions, of which many end at one stack pointer and
// leave each other's return addresses behind. A block's size spells its chain in base 4.
#include <stdlib.h>

typedef void step(unsigned chain, unsigned rest);
static step small, large, other_large;
static step *const steps[] = {NULL, small, large, other_large};

#define STEP(name, bytes)                                                                          \
    __attribute__((noinline)) static void name(unsigned chain, unsigned rest) {                    \
        char unwritten[bytes];                                                                     \
        if (rest)                                                                                  \
            steps[rest % 4](chain, rest / 4);                                                      \
        else                                                                                       \
            free(malloc(10000 + chain));                                                           \
        __asm__ volatile("" : : "r"(unwritten));                                                   \
    }
STEP(small, 16)
STEP(large, 80)
STEP(other_large, 80)

int main(void) {
    for (int i = 0; i < 50000; i++) {
        unsigned chain = 0;
        for (int length = 1 + rand() % 5; length; length--)
            chain = chain * 4 + 1 + (unsigned)rand() % 3;
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): no digit of a chain is 0
        steps[chain % 4](chain, chain / 4);
    }
    return 0;
}
