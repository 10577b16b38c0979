// What debug information says of an address.
#pragma once

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

// The strings last at least until the next lookup. Any of them may be NULL.
struct debug_frame {
    const char *name;
    bool is_linkage_name; // and so mangled, in a language that mangles
    const char *file;
    const char *folder; // of the compilation, to which `file` may be relative
    uint32_t line;
};

struct debug_frames {
    struct debug_frame *items; // the ARRAY_ macros work on it
    size_t count, capacity;
};

// A reader of one module's debug information, in whatever format. All zero if there is none.
struct debug_source {
    // Appends the frames, innermost first; none if it does not know the address.
    void (*find)(void *reader, uint64_t address, struct debug_frames *frames);
    void (*close)(void *reader);
    void *reader;
    // Names a file that was there but of no use so far, or gives NULL. May itself be NULL.
    const char *(*refused_file)(void *reader);
    // For a format that has the variables which the file's symbols lack: the name of the one at
    // that address, or NULL. May itself be NULL.
    const char *(*find_variable)(void *reader, uint64_t address, uint64_t *start);
};
