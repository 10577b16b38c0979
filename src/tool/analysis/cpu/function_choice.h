// Finds the sampled function that a user means.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "trace/reader.h"

struct function_match {
    const char *name; // one of the trace's strings
    int64_t total;
    uint32_t last_stack;
    enum { MATCHES_IN_PART, MATCHES_IN_SHORT, MATCHES_IN_FULL } closeness;
};

struct function_matches {
    struct function_match *items; // release with ARRAY_FREE()
    size_t count, capacity;
};

// The closest first, and of those the costliest. A short name lacks the scope, the parameters, the
// template's arguments or a clone's suffix.
struct function_matches functions_matching(const struct trace *trace, const struct map *by_stack,
                                           const char *name);
// That of the nearest line with samples in the file, or for line 0 of the hottest; or NULL.
const char *function_at_line(const struct trace *trace, const struct map *by_stack,
                             const char *file, uint32_t line);
