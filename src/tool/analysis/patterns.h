#pragma once

#include "base/array.h"

#include <fnmatch.h>
#include <stdbool.h>

// Whether the text matches one of an array of shell patterns.
#define MATCHES_ANY(text, patterns) matches_any(text, patterns, COUNT_OF(patterns))

static inline bool matches_any(const char *text, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], text, 0) == 0)
            return true;
    return false;
}
