// Spends CPU time, the same amount however busy the machine is.
#pragma once

#include <stdint.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
// Keeps the call before it from becoming a jump, and so the caller in the stack.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

ALWAYS_INLINE int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

ALWAYS_INLINE void spin(int rounds) {
    for (int i = 0; i < rounds; i++)
        KEEP_FRAME();
}

// Nearly all of it in user mode, in the function that calls it.
ALWAYS_INLINE void burn_ms(int ms) {
    int64_t end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * INT64_C(1000000);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        spin(200000);
}
