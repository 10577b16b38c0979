// The trace that a command reads.
#pragma once

#include "convert/import.h"
#include "trace/reader.h"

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

// Writes a trace to `stream`, which it closes. "-" is standard input. Prints warnings.
bool input_import(const char *path, FILE *stream, const char *stream_name,
                  struct import_result *result, struct error *error);
