// The trace that a command reads.
#pragma once

#include "cli/moment.h"
#include "trace/reader.h"

#include <stdio.h>

// Imports the file if it is another tool's, and joins the periods if it is a continuous recording's
// folder. Says why on standard error if it returns NULL.
struct trace *input_open(const char *path);
// The same for a cut of it.
struct trace *input_open_range(const char *path, const struct time_range *range);
// For a command that can keep to a range of the trace by itself. If this one needs no cut, it is
// moved to the last two, which are otherwise left alone.
void input_take_offsets(const char *path, struct time_range *range, int64_t *from_ns,
                        int64_t *to_ns);
// Prints the reader's warnings, which are complete only after reading, and closes the trace.
void input_close(struct trace *trace);

// For a command that opens the trace more than once.
struct input {
    char *path;    // of a weft trace: the file itself, or what was imported from it
    FILE *scratch; // that holds the latter
};

// Says why on standard error if it returns false.
bool input_prepare(struct input *input, const char *path);
bool input_prepare_range(struct input *input, const char *path, const struct time_range *range);
void input_release(struct input *input);

PRINTF_LIKE(1, 2) void input_warn(const char *format, ...);
// Fills in both fields, and returns a stream that writes the file, or NULL.
FILE *input_create_scratch(struct input *input, struct error *error);
// These fill in both fields too.
bool input_import_to_scratch(struct input *input, const char *path, struct error *error);
// `trace_path` is that of the input's trace, or NULL if it is a folder.
bool input_join_to_scratch(struct input *input, const char *path, const char *trace_path,
                           const struct time_range *range, struct error *error);
