// Numbers the paths of function names that stacks have, so that those which read the same are equal
// and their common part is quick to find. Path 0 is the empty one.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "trace/reader.h"

struct name_path {
    uint32_t parent, depth;
    uint32_t jump; // an ancestor, so chosen that any other is a logarithmic number of steps away
};

// Zero-initialised but for `trace` it is empty.
struct name_paths {
    const struct trace *trace;
    ARRAY(struct name_path) all;
    struct map names, children, by_stack;
};

uint32_t name_paths_of(struct name_paths *paths, uint32_t stack);
uint32_t name_paths_depth(const struct name_paths *paths, uint32_t path);
// How many of their outermost functions are the same.
uint32_t name_paths_common_depth(const struct name_paths *paths, uint32_t first, uint32_t second);
void name_paths_free(struct name_paths *paths);
