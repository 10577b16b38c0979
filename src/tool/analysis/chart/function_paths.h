// Stacks as paths of functions, so that stacks which differ only in their lines are one path.
// Inlined code counts as a call. The frames that start a program or a thread are left out.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "trace/reader.h"

enum { PATH_MOST_LEVELS = 512 }; // deeper frames are left out

struct path_function {
    const char *name;
    uint32_t module;
    bool is_start_up, is_kernel;
    bool is_system; // the kernel's or the C library's
};

// Path 0 is the empty one. A path comes after its caller.
struct function_path {
    uint32_t caller, function;
    uint16_t levels;      // its innermost function has the depth `levels - 1`
    uint16_t user_levels; // those outside the kernel
};

// Zero-initialised but for `trace` it is empty.
struct function_paths {
    const struct trace *trace;
    ARRAY(struct path_function) functions;
    ARRAY(struct function_path) all;

    struct map name_numbers, function_numbers, by_caller_and_function;
    ARRAY(uint32_t) by_stack, unresolved; // the first has paths plus 1
};

// Adds the path if it is missing. It is 0 only for stack 0.
uint32_t function_path_of(struct function_paths *paths, uint32_t stack);
// The outermost `levels` of a path, or 0 if it has fewer.
uint32_t function_path_cut(const struct function_paths *paths, uint32_t path, uint32_t levels);
// The callers that both have, down to the last that is not the system's.
uint32_t function_path_shared(const struct function_paths *paths, uint32_t one, uint32_t other);
void function_paths_free(struct function_paths *paths);
