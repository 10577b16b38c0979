// Numbers a process's windows, so that each has frames of its own. A window that replaces another
// gets that one's number. Safe to call from any thread.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { MOST_WINDOWS = 64, WINDOW_NAME_BYTES = 32 };

// As in "GL 2". The stem has at most 20 bytes.
const char *numbered_name(char name[static WINDOW_NAME_BYTES], const char *stem, char separator,
                          uint32_t number);

// The first window goes without its number.
static inline const char *window_name(char name[static WINDOW_NAME_BYTES], const char *stem,
                                      unsigned window) {
    return window ? numbered_name(name, stem, ' ', window + 1) : stem;
}

// From 0. Further windows share the last.
unsigned gl_window_number(uint64_t window);
void gl_window_forget(uint64_t window);
// For calls that may go with the end of windows which they do not name. Until a window swaps again,
// a new one may take its number.
void gl_windows_doubt(void);

#pragma GCC visibility pop
