// The trace that a command reads.
#pragma once

#include "trace/reader.h"

#include <stdio.h>

// Imports the file if it is another tool's. Says why on standard error if it returns NULL.
struct trace *input_open(const char *path);
// Prints the reader's warnings, which are complete only after reading, and closes the trace.
void input_close(struct trace *trace);

// For a command that opens the trace more than once.
struct input {
    char *path;    // of a weft trace: the file itself, or what was imported from it
    FILE *scratch; // that holds the latter
};

// Says why on standard error if it returns false.
bool input_prepare(struct input *input, const char *path);
void input_release(struct input *input);

PRINTF_LIKE(1, 2) void input_warn(const char *format, ...);
// Fills in both fields. The system's folder provides it.
bool input_import_to_scratch(struct input *input, const char *path, struct error *error);
