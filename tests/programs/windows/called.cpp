// Calls a DLL in each way that a stub could disturb. With -DLIBRARY it is that DLL.
#include <emmintrin.h>
#include <stdarg.h>
#include <stdio.h>
#include <windows.h>

struct triple {
    long long first, second, third;
};

extern "C" {
long long lib_sum(int count, ...);
double lib_weigh(const char *label, double factor, int grams, float tare, int fifth);
__m128i lib_vector(int seed);
triple lib_triple(int seed);
void lib_call_back(void (*function)());
}

#ifdef LIBRARY
extern "C" {
int lib_variable = 42;
}

long long lib_sum(int count, ...) {
    va_list rest;
    va_start(rest, count);
    long long sum = 0;
    while (count--)
        sum = sum * 3 + va_arg(rest, int);
    va_end(rest);
    return sum;
}

double lib_weigh(const char *label, double factor, int grams, float tare, int fifth) {
    SetLastError(*label);
    return factor * grams - tare + fifth;
}

__m128i lib_vector(int seed) {
    return _mm_set_epi32(seed, 2, 3, 4); // NOLINT(portability-simd-intrinsics)
}

triple lib_triple(int seed) {
    return {seed, 2, 3};
}

void lib_call_back(void (*function)()) {
    function();
    lib_variable++;
}
#else
extern "C" __declspec(dllimport) int lib_variable;
#define TEN 1, 2, 3, 4, 5, 6, 7, 8, 9, 10

int main() {
    printf("%lld\n", lib_sum(30, TEN, TEN, TEN));
    double weight = lib_weigh("flour", 1.5, -300, 20, 6);
    printf("%g %lu\n", weight, GetLastError());
    printf("%lld %lld\n", lib_vector(9)[1], lib_triple(5).first);
    for (int i = 0; i < 3; i++) {
        try {
            lib_call_back([] { throw 7; });
        } catch (int number) {
            printf("caught %d\n", number);
        }
    }
    void *found = (void *)GetProcAddress(GetModuleHandleA("called.dll"), "lib_triple");
    printf("%lld %d\n", ((triple(*)(int))found)(6).first, lib_variable);
    Sleep(1);
    return 0;
}
#endif
