// Makes a trace from Chrome JSON, the text of `perf script`, or folded stacks. docs/import.md says
// how each is read.
#pragma once

#include "trace/writer.h"

struct import_result {
    const char *format; // as a person would name it
    uint64_t zones, samples, other_events;
    int64_t end_ns;
};

// Is told of each thing that was left out, mended or assumed. The trace records these too.
typedef void import_warner(const char *format, ...) PRINTF_LIKE(1, 2);

// Reads `file` once, so it may be a pipe. `path` is for messages. The caller closes the writer.
bool trace_import(FILE *file, const char *path, struct trace_writer *writer, import_warner *warn,
                  struct import_result *result, struct error *error);
