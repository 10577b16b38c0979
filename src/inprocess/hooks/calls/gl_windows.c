#include "hooks/calls/gl_windows.h"

#include <stdbool.h>
#include <string.h>

#define IN_USE (UINT64_C(1) << 63)
#define IN_DOUBT (UINT64_C(1) << 62)

static uint64_t entries[MOST_WINDOWS]; // a handle and those bits, or 0

const char *numbered_name(char name[static WINDOW_NAME_BYTES], const char *stem, char separator,
                          uint32_t number) {
    char *start = name + WINDOW_NAME_BYTES - 1;
    *start = '\0';
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    *--start = separator;
    return memcpy(start - strlen(stem), stem,
                  strlen(stem)); // NOLINT(bugprone-not-null-terminated-result)
}

static uint64_t entry_of(uint64_t window) {
    return (window & ~IN_DOUBT) | IN_USE;
}

static uint64_t load(unsigned number) {
    return __atomic_load_n(&entries[number], __ATOMIC_RELAXED);
}

static bool replace(unsigned number, uint64_t old, uint64_t entry) {
    return old == entry || __atomic_compare_exchange_n(&entries[number], &old, entry, false,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

unsigned gl_window_number(uint64_t window) {
    uint64_t entry = entry_of(window);
    for (unsigned number = 0; number < MOST_WINDOWS; number++) {
        uint64_t old = load(number);
        if ((old & ~IN_DOUBT) == entry && replace(number, old, entry))
            return number;
    }
    for (unsigned number = 0; number < MOST_WINDOWS; number++) {
        uint64_t old = load(number);
        if ((!old || old & IN_DOUBT) && replace(number, old, entry))
            return number;
    }
    return MOST_WINDOWS - 1;
}

void gl_window_forget(uint64_t window) {
    for (unsigned number = 0; number < MOST_WINDOWS; number++) {
        uint64_t old = load(number);
        if ((old & ~IN_DOUBT) == entry_of(window))
            replace(number, old, 0);
    }
}

void gl_windows_doubt(void) {
    for (unsigned number = 0; number < MOST_WINDOWS; number++) {
        uint64_t old = load(number);
        if (old)
            replace(number, old, old | IN_DOUBT);
    }
}
