// usdt_points: USDT probes in the places and with the operands that compilers give them.
#define _SDT_HAS_SEMAPHORES 1 // NOLINT: the header's name
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/sdt.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))
#define SEMAPHORE(name)                                                                            \
    __attribute__((section(".probes"))) volatile unsigned short shop_##name##_semaphore
SEMAPHORE(order__start);
SEMAPHORE(order__done);
SEMAPHORE(values);
SEMAPHORE(costly);
SEMAPHORE(turn);
SEMAPHORE(first);
SEMAPHORE(second);
SEMAPHORE(shelf__entry);
SEMAPHORE(shelf__return);
SEMAPHORE(cramped);
SEMAPHORE(flags);

enum { TURNS = 1000 };

int stock[4] = {10, 11, 12, 13};
static volatile int sink;
static jmp_buf failure;

CALLED void show_values(const char *text, short grams, const int *shelf, long index) {
    DTRACE_PROBE6(shop, values, text, grams, shelf[index], stock[2], -7,
                  (unsigned char)(index + 250));
    sink++;
}

CALLED void take_order(const char *text) {
    DTRACE_PROBE1(shop, order__start, text);
    if (strcmp(text, "bad") == 0)
        longjmp(failure, 1);
    usleep(strcmp(text, "slow") == 0 ? 200000 : 1000);
    DTRACE_PROBE(shop, order__done);
    sink++;
}

CALLED void adjacent(int value) {
    DTRACE_PROBE1(shop, first, value);
    DTRACE_PROBE1(shop, second, value);
    sink += value;
}

CALLED void search_shelf(int depth) { // NOLINT(misc-no-recursion): it is to recurse
    DTRACE_PROBE1(shop, shelf__entry, depth);
    if (depth)
        search_shelf(depth - 1);
    DTRACE_PROBE1(shop, shelf__return, depth);
    sink++;
}

// It calls nothing, so it keeps values in all registers and below the stack pointer. Each case
// falls into the next, and a table leads to each.
CALLED double turn_over(long a) {
    volatile long kept[4] = {1, 2, 3, 4};
    long b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11;
    double x = (double)a;
    for (long turn = 0; turn < TURNS; turn++) {
        switch (turn % 7) {
        case 0:
            a += k;
            __attribute__((fallthrough));
        case 1:
            b ^= a;
            __attribute__((fallthrough));
        case 2:
            c += b;
            DTRACE_PROBE1(shop, turn, turn);
            __attribute__((fallthrough));
        case 3:
            d ^= c;
            __attribute__((fallthrough));
        case 4:
            e += d;
            __attribute__((fallthrough));
        case 5:
            f ^= e;
            __attribute__((fallthrough));
        default:
            g += f, h ^= g, i += h, j ^= i, k ^= j + kept[turn % 4];
        }
        a &= 0xffff, c &= 0xffff, e &= 0xffff, g &= 0xffff, i &= 0xffff, k &= 0xffff;
        x += (double)k / 7;
    }
    return x + (double)(a + b + c + d + e + f + g + h + i + j);
}

#ifdef __x86_64__
// Both the probe and the instruction after it are the targets of jumps.
CALLED long cramped(long value) {
    // clang-format off
    __asm__ volatile("test $1, %0; jz 7f; test $2, %0; jz 6f; add $4, %0; 6:\n"
                     STAP_PROBE_ASM(shop, cramped, 8@%%rdi) "7: add $8, %0" : "+D"(value));
    // clang-format on
    return value;
}

CALLED long is_less(long first, long second) {
    unsigned char result;
    __asm__ volatile("cmp %2, %1\n" STAP_PROBE_ASM(shop, flags, ) "setl %0; nopl 0(%%rax)"
                     : "=r"(result)
                     : "r"(first), "r"(second));
    return result;
}
#endif

int main(int argc, char **argv) {
    (void)argv;
    static char long_text[1500];
    memset(long_text, 'x', sizeof long_text - 1);
    static const char *const orders[] = {"tea", "bad", "slow", long_text};
    for (volatile int i = 0; i < 4; i++)
        if (!setjmp(failure))
            take_order(orders[i]);
    stock[2] += argc;
    show_values("flour", (short)(-300 * argc), stock, argc);
    if (shop_costly_semaphore)
        DTRACE_PROBE1(shop, costly, sink + 1);
    adjacent(argc + 4);
    search_shelf(argc + 1);
    printf("%f\n", turn_over(argc));
#ifdef __x86_64__
    for (long i = 0; i < 4; i++)
        printf("%ld %ld\n", cramped(i), is_less(i, 2));
#endif
}
