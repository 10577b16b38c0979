// Writes a trace again that has lost its name, as to `git clean` or `rm -rf build`.
#pragma once

#include "base/error.h"

// Copies the file that `descriptor` still holds, and closes that. Makes the folders that are gone.
// Returns the copy's path, which is another if that one is taken, or NULL. Release with free().
char *trace_restore(int descriptor, const char *resolved, struct error *error);
