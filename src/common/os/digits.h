#pragma once

#include <stdbool.h>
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

// Reads decimal or lower-case hexadecimal digits, and moves `text` past them.
static inline uint64_t read_digits(const char **text, unsigned base) {
    for (uint64_t number = 0;; ++*text) {
        char digit = **text;
        if (digit >= '0' && digit <= '9')
            number = number * base + (uint64_t)(digit - '0');
        else if (digit >= 'a' && digit <= 'f')
            number = number * base + (uint64_t)(digit - 'a' + 10);
        else
            return number;
    }
}

// Hexadecimal numbers, each followed by a colon.
static inline bool read_fields(const char *text, uint64_t *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fields[i] = read_digits(&text, 16);
        if (*text++ != ':')
            return false;
    }
    return true;
}
