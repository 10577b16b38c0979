// Spends CPU time in user mode, the same amount however busy the machine is.
#pragma once

#include <stdint.h>
#include <windows.h>

#define NOINLINE __attribute__((noipa))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
// Keeps the call before it from becoming a jump, and so the caller in the stack.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

ALWAYS_INLINE int64_t user_ms(void) {
    FILETIME unused, user;
    GetThreadTimes(GetCurrentThread(), &unused, &unused, &unused, &user);
    return user.dwLowDateTime / 10000;
}

ALWAYS_INLINE void spin(int rounds) {
    for (int i = 0; i < rounds; i++)
        KEEP_FRAME();
}

// It asks seldom: under Wine that is a call to the server, and suspensions gather at those.
ALWAYS_INLINE void burn_ms(int ms) {
    for (int64_t end_ms = user_ms() + ms; user_ms() < end_ms;)
        spin(15000000);
}
