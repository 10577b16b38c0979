#pragma once

#include <stddef.h>
#include <stdint.h>

// For where printf may not run. Writes no NUL, and returns the end.
static inline char *put_digits(char *out, uint64_t number, unsigned base) {
    size_t digits = 1;
    for (uint64_t rest = number / base; rest; rest /= base)
        digits++;
    for (size_t i = digits; i--; number /= base)
        out[i] = "0123456789abcdef"[number % base];
    return out + digits;
}
