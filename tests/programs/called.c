#include "called.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void lib_nothing(void) {}

double lib_varargs(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum = sum * 2 + va_arg(arguments, int);
        sum += va_arg(arguments, double);
    }
    va_end(arguments);
    return sum;
}

long lib_many(int a, long b, char c, unsigned d, const char *e, double f, long g, float h, long i,
              int j) {
    return a + b + c + d + e[0] + (long)f + g + (long)h + i + j;
}

long double lib_extended(long double value) {
    return value / 3;
}

wide_vector lib_vectors(wide_vector left, wide_vector right) {
    return left * right;
}

struct pair lib_pair(struct pair value) {
    return (struct pair){value.whole + 1, value.real * 2};
}

struct large lib_large(struct large value) {
    value.parts[7] += value.parts[0];
    return value;
}

__int128 lib_huge(__int128 value) {
    return value * value;
}

int lib_errno(int next) {
    int found = errno;
    errno = next;
    return found;
}

static int choice(void) {
    return 77;
}

__attribute__((used)) static int (*choose(void))(void) {
    return choice;
}

int lib_chosen(void) __attribute__((ifunc("choose")));

__asm__(".symver older, lib_versioned@OLD\n.symver newer, lib_versioned@@NEW");

int older(void) {
    return 1;
}

int newer(void) {
    return 2;
}

void lib_compared(void) {
    errno = 0;
}

int lib_is_compared(void (*function)(void)) {
    return function == lib_compared;
}

void lib_listed(void) {
    errno = 1;
}

void (*const lib_list[])(void) = {lib_listed};

int lib_call_back(void (*function)(void)) {
    function();
    return 1;
}

void lib_sort(int *two, int (*function)(const void *, const void *)) {
    qsort(two, 2, sizeof *two, function);
}

unsigned long lib_tail(const char *text) {
    return strlen(text);
}

const char *lib_echo(const char *text) {
    return text;
}
