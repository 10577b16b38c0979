// A library to call, in every way that the calling convention allows.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __x86_64__
#define WIDE __attribute__((target("avx")))
#define HAS_WIDE_VECTORS __builtin_cpu_supports("avx")
#else
#define WIDE
#define HAS_WIDE_VECTORS 1
#endif

typedef double wide_vector __attribute__((vector_size(32)));

struct pair {
    long whole;
    double real;
};

struct large {
    long parts[8];
};

void lib_nothing(void);
double lib_varargs(int count, ...);
long lib_many(int a, long b, char c, unsigned d, const char *e, double f, long g, float h, long i,
              int j);
long double lib_extended(long double value);
WIDE wide_vector lib_vectors(wide_vector left, wide_vector right);
struct pair lib_pair(struct pair value);
struct large lib_large(struct large value);
__int128 lib_huge(__int128 value);
// Returns the errno that it finds, and leaves another.
int lib_errno(int next);
int lib_chosen(void);    // an IFUNC
int lib_versioned(void); // has an older version too
void lib_compared(void);
int lib_is_compared(void (*function)(void));
void lib_listed(void);
extern void (*const lib_list[])(void);
// Calls the function, and then returns 1.
int lib_call_back(void (*function)(void));
// Ends in a jump to qsort, which calls the function.
void lib_sort(int *two, int (*function)(const void *, const void *));
// Ends in a jump to strlen.
unsigned long lib_tail(const char *text);
const char *lib_echo(const char *text);

#ifdef __cplusplus
}
#endif
