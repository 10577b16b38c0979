// The functions of one script that stacks have led into. Safe to call from any thread.
#pragma once

#include "symbols/symbolizer.h"
#include "trace/rows.h"

struct script_file;

// Borrows `path`.
struct script_file *script_file_create(enum trace_language language, const char *path);
void script_file_destroy(struct script_file *file); // takes NULL too

// `function` is as the program has described it, under `number`.
void script_file_add(struct script_file *file, uint32_t number, const struct trace_site *function);

static inline uint64_t script_offset(uint32_t number, uint32_t line) {
    return (uint64_t)number << 32 | line;
}

// Names those offsets. It borrows `file`, and is for one thread.
struct symbolizer *script_file_symbolizer(struct script_file *file);
