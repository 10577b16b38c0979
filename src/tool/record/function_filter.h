// Which of the functions that the compiler has instrumented become zones.
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

// Zero-initialised it lets all pass.
struct function_filter {
    ARRAY(char *) patterns; // one that starts with '!' excludes
    size_t most_depth;      // or 0
    int64_t least_ns;
};

// Adds the patterns of a list with commas.
bool function_filter_add(struct function_filter *filter, const char *list, struct error *error);
// A C++ function matches with or without its parameters.
bool function_filter_admits(const struct function_filter *filter, const char *name);
void function_filter_free(struct function_filter *filter);

static inline bool function_filter_is_set(const struct function_filter *filter) {
    return filter->patterns.count || filter->most_depth || filter->least_ns;
}
