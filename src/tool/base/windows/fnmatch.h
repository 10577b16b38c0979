// Stands in for POSIX's, with no flags or named classes.
#pragma once

#include "patterns/glob.h"

#include <string.h>

static inline int fnmatch(const char *pattern, const char *text, int flags) {
    (void)flags;
    return !glob_matches(pattern, text, strlen(text));
}
