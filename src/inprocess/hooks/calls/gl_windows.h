// Numbers a process's windows, so that each has frames of its own. A window that replaces another
// gets that one's number. Safe to call from any thread.
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { MOST_WINDOWS = 64 };

// From 0. Further windows share the last.
unsigned gl_window_number(uint64_t window);
void gl_window_forget(uint64_t window);
// For calls that may go with the end of windows which they do not name. Until a window swaps again,
// a new one may take its number.
void gl_windows_doubt(void);

#pragma GCC visibility pop
