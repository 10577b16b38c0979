// Prints what comes back from calls of every shape. The first round takes the hooks' slow paths.
#include "called.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 3 };

int old_version(void);
__asm__(".symver old_version, lib_versioned@OLD");

static void (*volatile stored)(void) = lib_compared;

WIDE static void print_vectors(void) {
    wide_vector product = lib_vectors((wide_vector){1, 2, 3, 4}, (wide_vector){5, 6, 7, 8});
    printf("%g %g %g %g\n", product[0], product[1], product[2], product[3]);
}

static void print_numbers(void) {
    printf("%g\n",
           lib_varargs(10, 1, .1, 2, .2, 3, .3, 4, .4, 5, .5, 6, .6, 7, .7, 8, .8, 9, .9, 10, 1.));
    printf("%ld\n", lib_many(-1, LONG_MIN, -3, UINT_MAX, "text", 0.1, 16256, 2.5f, 1L << 48, -10));
    printf("%.20Lg\n", lib_extended(1));
    struct pair pair = lib_pair((struct pair){1, 1.5});
    printf("%ld %g\n", pair.whole, pair.real);
    printf("%ld\n", lib_large((struct large){{1, 2, 3, 4, 5, 6, 7, 8}}).parts[7]);
    printf("%lx\n", (long)(lib_huge((__int128)LONG_MAX) >> 64));
    if (HAS_WIDE_VECTORS)
        print_vectors();
}

static void print_bindings(void) {
    errno = EDOM;
    int found = lib_errno(ERANGE), left = errno;
    printf("%d %d\n", found, left);
    printf("%d %d %d\n", lib_chosen(), lib_versioned(), old_version());
    Dl_info about = {0};
    dladdr((void *)stored, &about);
    printf("%d %d %d %d %s\n", lib_is_compared(lib_compared), lib_is_compared(stored),
           dlsym(RTLD_DEFAULT, "lib_compared") == (void *)stored, lib_list[0] == lib_listed,
           about.dli_sname);
    stored();
}

static void print_texts(void) {
    static char long_text[1000];
    memset(long_text, 'x', sizeof long_text - 1);
    printf("%lu %.3s %d\n", lib_tail("four"), lib_echo(long_text), !lib_echo(NULL));
    const char *volatile wild = (const char *)8;
    int fd = open(wild, O_RDONLY);
    printf("%d %d\n", fd, errno);
}

int main(void) {
    for (int round = 0; round < ROUNDS; round++) {
        lib_nothing();
        print_numbers();
        print_bindings();
        print_texts();
    }
}
