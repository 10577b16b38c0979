// The lines of the source files that a trace names, for a terminal.
#pragma once

#include "base/array.h"
#include "cli/options.h"
#include "trace/reader.h"

struct source_lines {
    ARRAY(const char *) folders; // ends with NULL
    int64_t recorded_s;
    ARRAY(struct read_source) files;
};

struct source_lines source_lines_open(const struct trace *trace, const struct words *folders);
// `context` is one of those. NULL if there is no such line.
const char *source_lines_get(void *context, const char *file, uint32_t line);
// Tells of files that were missing, or are newer than the recording.
void source_lines_close(struct source_lines *lines);
