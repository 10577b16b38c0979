// The blocks that were never freed, by whether the program could still reach them at its exit.
#pragma once

#include "analysis/heap/heap_sites.h"
#include "analysis/heap/suppressions.h"

struct leak_options {
    uint32_t pool; // or 0 for all
    size_t depth;  // of struct heap_sites
    const struct suppressions *suppressions;
};

struct unscanned {
    const char *why;
    struct amount amount;
};

typedef ARRAY(struct unscanned) unscanned_parts;

struct leaks {
    struct heap_sites sites;   // sorted; lost or unscanned, without all that is set apart below
    unscanned_parts unscanned; // the parts of `sites` that may be reachable
    struct amount lost;        // and the part that is not
    struct heap_sites reachable;
    struct heap_sites lasting;       // the C and C++ runtimes' own
    struct amount before_exec;       // what a process still had when it called exec
    ARRAY(struct amount) suppressed; // by rule
    struct amount all_suppressed;
    // The part of `sites` in processes that were killed or still ran, and so could not tidy up.
    struct amount interrupted;
    bool is_sampled;
    const char *doubt; // why frees may be missing, or NULL
};

// Of the blocks that the filter's threads allocated in its range.
struct leaks leaks_compute(struct trace *trace, const struct trace_filter *filter,
                           const struct leak_options *options);
void leaks_free(struct leaks *leaks);
