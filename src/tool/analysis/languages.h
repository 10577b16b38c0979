// What language a frame is in, and whether it is only an interpreter at work.
#pragma once

#include "trace/reader.h"

enum trace_language module_language(const struct trace_module *module);
// As SQL has it.
const char *language_name(enum trace_language language);

// Those that an interpreter runs.
static inline bool language_is_interpreted(enum trace_language language) {
    return language == TRACE_PYTHON || language == TRACE_LUA;
}

static inline enum trace_language location_language(const struct trace *trace, uint32_t location) {
    return module_language(trace_module(trace, trace_location(trace, location)->module));
}

bool trace_has_language(const struct trace *trace, enum trace_language language);
// By the names of its module, its function and its source file, so also where one is linked in.
bool location_is_interpreters(const struct trace *trace, uint32_t location);
// The line of the innermost frame that an interpreter runs, or 0.
uint32_t stack_script_line(const struct trace *trace, uint32_t stack);
