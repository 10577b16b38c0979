// Leaks that the user knows of, in LeakSanitizer's format: a line `leak:PATTERN` for each.
//
// A pattern matches a part of a frame's function, source file or module. `*` stands for anything,
// `^` for the start of the name and `$` for its end.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct suppression {
    char *pattern;
    char *shell_pattern;
};

// Zero-initialised it is empty.
struct suppressions {
    struct suppression *items;
    size_t count, capacity;
};

// Adds the file's rules.
bool suppressions_read(struct suppressions *rules, const char *path, struct error *error);
// The index of the rule that matches the innermost frame that any does, or `rules->count`.
size_t suppressions_match(const struct suppressions *rules, const struct trace *trace,
                          uint32_t stack);
void suppressions_free(struct suppressions *rules);
