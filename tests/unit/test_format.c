// The runtime's printf writes what the C library's does.
#include "runtime/format/format.h"
#include "unit.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

enum { ROOM = 2048 };

static void agree(size_t size, const char *format, ...) {
    char ours[ROOM], theirs[ROOM];
    va_list arguments;
    va_start(arguments, format);
    int our_length = format_plainly(ours, size, format, arguments);
    int their_length = vsnprintf(theirs, size, format, arguments);
    va_end(arguments);
    if (our_length != their_length || strcmp(ours, theirs) != 0)
        fail_msg("%s gave '%s' (%d), not '%s' (%d)", format, ours, our_length, theirs,
                 their_length);
}

static int length_of(const char *format, ...) {
    char text[ROOM];
    va_list arguments;
    va_start(arguments, format);
    int length = format_plainly(text, sizeof text, format, arguments);
    va_end(arguments);
    return length;
}

struct format {
    char text[40];
};

// Width and precision are arguments.
static struct format random_format(uint64_t *state, const char *flags, const char *modifier,
                                   const char *letters) {
    struct format format = {"<%"};
    size_t length = strlen(format.text);
    for (; *flags; flags++)
        if (random_below(state, 4) == 0)
            format.text[length++] = *flags;
    snprintf(format.text + length, sizeof format.text - length, "*.*%s%c>", modifier,
             letters[random_below(state, strlen(letters))]);
    return format;
}

static int random_amount(uint64_t *state) {
    return (int)random_below(state, 40) - 12;
}

static size_t random_size(uint64_t *state) {
    return random_below(state, 4) ? ROOM : 1 + random_below(state, 20);
}

static void integers(void **unused) {
    (void)unused;
    static const char *const modifiers[] = {"", "h", "hh", "l", "ll", "j", "z", "t"};
    for (uint64_t seed = 0; seed < seed_count(50000); seed++) {
        uint64_t state = seed, modifier = random_below(&state, 8);
        uint64_t number = random_next(&state) >> random_below(&state, 64);
        number = random_below(&state, 2) ? number : -number;
        struct format format = random_format(&state, "-0#+ ", modifiers[modifier], "diuxXo");
        int width = random_amount(&state), precision = random_amount(&state);
        if (modifier < 3)
            agree(random_size(&state), format.text, width, precision, (int)number);
        else
            agree(random_size(&state), format.text, width, precision, number);
    }
}

// Any bits at all, or a number such as people have, with ties among them.
static double random_double(uint64_t *state) {
    static const double odd[] = {0, -0.0, INFINITY, -NAN, DBL_MAX, DBL_TRUE_MIN, 9.9999995, 1e-4};
    static const double divisors[] = {1, 2, 8, 10, 1000, 1024, 1e9};
    uint64_t bits = random_next(state);
    double value;
    memcpy(&value, &bits, sizeof value);
    switch (random_below(state, 4)) {
    case 0:
        return value;
    case 1:
        return odd[bits % (sizeof odd / sizeof *odd)];
    default:
        return (double)((int64_t)bits >> (30 + random_below(state, 34))) /
               divisors[random_below(state, sizeof divisors / sizeof *divisors)];
    }
}

static void doubles(void **unused) {
    (void)unused;
    for (uint64_t seed = 0; seed < seed_count(50000); seed++) {
        uint64_t state = seed;
        // glibc's "%#g" drops a digit where rounding carries into the exponent.
        struct format format = seed % 2 ? random_format(&state, "-0#+ ", "", "fFeE")
                                        : random_format(&state, "-0+ ", "l", "fgG");
        int width = random_amount(&state), precision = random_amount(&state);
        double value = random_double(&state);
        agree(random_size(&state), format.text, width, precision, value);
    }
    agree(ROOM, "%#g %#.3g %#.0g %.1074f", 1.5, 1e10, 7.0, DBL_TRUE_MIN);
}

static void texts_and_pointers(void **unused) {
    (void)unused;
    const char unterminated[] = {'a', 'b'};
    agree(ROOM, "%s|%8s|%-8s|%.2s|%c%3c|100%%", "é", "right", "left", unterminated, 'x', 'y');
    agree(ROOM, "%s|%.3s|%p|%20p|%-20p|", NULL, NULL, NULL, unterminated, unterminated);
    agree(4, "%s and %s", "much", "more");
}

static void the_rest_is_left_to_the_c_library(void **unused) {
    (void)unused;
    static const char *const formats[] = {"%a",   "%Lf", "%llf", "%ls",   "%lc", "%m",
                                          "%1$d", "%'d", "%n",   "%I64d", "%",   "%99999999999d"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        assert_int_equal(length_of(formats[i]), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(integers), cmocka_unit_test(doubles),
                                       cmocka_unit_test(texts_and_pointers),
                                       cmocka_unit_test(the_rest_is_left_to_the_c_library)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
