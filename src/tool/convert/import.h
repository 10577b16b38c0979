// Makes a trace from another tool's profile. docs/import.md says how each format is read.
#pragma once

#include "trace/writer.h"

struct import_result {
    const char *format; // as a person would name it
    uint64_t zones, samples, other_events;
    int64_t end_ns;
};

// Is told of each thing that was left out, mended or assumed. The trace records these too.
typedef void import_warner(const char *format, ...) PRINTF_LIKE(1, 2);

struct import_options {
    import_warner *warn;
    const char *value; // the sample type of a pprof file, or NULL for its default
    bool wants_lines;  // of perf.data, for which perf is slow to find them
};

// Reads `file` once, so it may be a pipe. `path` is for messages. The caller closes the writer.
bool trace_import(FILE *file, const char *path, struct trace_writer *writer,
                  const struct import_options *options, struct import_result *result,
                  struct error *error);
