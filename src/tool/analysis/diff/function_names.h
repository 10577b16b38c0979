#pragma once

#include "base/array.h"

#include <string.h>

// How much of a function's name is the same from build to build. Which copies of it a compiler
// makes, and how it numbers them, changes with any edit.
static inline size_t lasting_name_length(const char *name) {
    static const char *const suffixes[] = {" [clone .", ".constprop.", ".isra.",    ".part.",
                                           ".cold",     ".llvm.",      ".lto_priv."};
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name && (size_t)(suffix - name) < length)
            length = (size_t)(suffix - name);
    }
    return length;
}
