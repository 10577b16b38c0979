// probed WAY [PLUGIN]: functions that no other module calls, in the shapes that compilers give
// them.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))

enum { ROUNDS = 1000, FRAMES = 20, SLOW_FRAME = 12 };

static volatile int sink;

CALLED long weigh(const char *label, short grams, double factor, bool is_wet, unsigned long tare) {
    sink++;
    return (long)strlen(label) + (long)(grams * factor) + is_wet - (long)tare;
}

CALLED int depth_of(int levels) { // NOLINT(misc-no-recursion): it is to recurse
    int below = levels ? depth_of(levels - 1) : 0;
    sink++;
    return below + 1;
}

CALLED int jumped_to(int value) {
    return value * sink;
}

CALLED int jumping(int value) {
    sink++;
    return jumped_to(value + 1);
}

// Its first instructions have a call, which is through a pointer with -fno-plt.
CALLED long own_id(void) {
    return getuid() + 1L;
}

// GCC makes a copy for the constant.
static CALLED int scaled(int value, int factor) {
    return value * factor + sink;
}

static inline __attribute__((always_inline)) int folded(int value) {
    return value * sink + 3;
}

// Its caller sees which registers it leaves alone, and keeps values there.
static CALLED void count_round(void) {
    sink += 2;
}

static CALLED void keep_registers(void) {
    long a = sink, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12;
    double x = sink, y = 0.5;
    for (long round = 0; round < ROUNDS; round++) {
        count_round();
        a += l, b ^= a, c += b, d ^= c, e += d, f ^= e, g += f, h ^= g, i += h, j ^= i, k ^= j;
        l = k & 0xff, a &= 0xffff, c &= 0xffff, e &= 0xffff, g &= 0xffff, i &= 0xffff;
        x += y, y = (double)l / 7;
    }
    printf("%ld %f\n", a + b + c + d + e + f + g + h + i + j + k + l, x);
}

CALLED void update(int frame) {
    usleep(frame == SLOW_FRAME ? 300000 : 1000);
    sink++;
}

#ifdef __x86_64__
// A jump at the start of one would overwrite the next, or the target of its own loop.
__asm__(
    ".text\n"
    ".type tiny, @function\ntiny: ret\n.size tiny, . - tiny\n"
    ".type spinning, @function\nspinning: nop\n1: dec %edi\n.fill 200, 1, 0x90\njnz 1b\nmov $7, %eax\nret\n"
    ".size spinning, . - spinning\n");
void tiny(void);
int spinning(int turns);
#endif

static void call_all(int one) {
    printf("%ld\n", weigh(one ? "flour" : "", (short)(-300 * one), 1.5 * one, one, 20UL * one));
    printf("%d %d %ld\n", depth_of(4 * one), jumping(one), own_id());
    printf("%d %d %d\n", scaled(one, 12), scaled(sink, 12), folded(one));
    keep_registers();
#ifdef __x86_64__
    tiny();
    printf("%d\n", spinning(3));
#endif
}

int main(int argc, char **argv) {
    if (strcmp(argv[1], "forks") == 0 && fork())
        wait(NULL);
    if (strcmp(argv[1], "shapes") == 0 || strcmp(argv[1], "forks") == 0)
        call_all(argc - 1);
    for (int frame = 0; strcmp(argv[1], "frames") == 0 && frame < FRAMES; frame++)
        update(frame);
    for (int round = 0; strcmp(argv[1], "plugin") == 0 && round < 2; round++) {
        void *plugin = dlopen(argv[2], RTLD_NOW);
        printf("%d\n", ((int (*)(int))dlsym(plugin, "jumping"))(round));
        dlclose(plugin);
    }
}
