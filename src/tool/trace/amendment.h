// Adds definitions to a trace that has been written.
#pragma once

#include "trace/held_block.h"
#include "trace/reader.h"

// Writes a copy of the trace's file in which `blocks` come after all its rows, and so replace them.
// Every byte is kept, damaged or not, and a trace without an end gets none. `path` names `out`.
bool trace_copy_amended(struct trace *trace, const struct held_blocks *blocks, FILE *out,
                        const char *path, struct error *error);
