// The source files that a trace names, by the CPU time spent in them.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct hot_file {
    const char *name;
    int64_t total_ns; // in its lines and in what they call
    bool has_site;    // of a zone, a lock or the like
    uint32_t last_stack;
};

struct hot_files {
    struct hot_file *items;
    size_t count, capacity;
};

// The hottest first. Of those without samples, the ones with sites come first. Release with
// ARRAY_FREE().
struct hot_files hot_files_compute(struct trace *trace);

// A site spells its file as the compiler was given it, which may be relative, and a stack has the
// whole path. This is that path if exactly one ends in `name`, and else `name`.
const char *source_name_in_stacks(const struct trace *trace, const char *name);
