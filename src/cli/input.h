// The trace that a command reads.
#pragma once

#include "trace/reader.h"

// Says why on standard error if it returns NULL.
struct trace *input_open(const char *path);
// Prints the reader's warnings, which are complete only after reading, and closes the trace.
void input_close(struct trace *trace);
