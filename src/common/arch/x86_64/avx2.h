// The recorder's vector loops are chosen at run time.
#pragma once

#include <immintrin.h>
#include <stdbool.h>

#define WITH_AVX2 __attribute__((target("avx2")))

static inline bool may_use_avx2(void) {
#ifdef _WIN32
    return false; // there gcc does not align the stack for the vectors that it spills
#else
    return __builtin_cpu_supports("avx2");
#endif
}
