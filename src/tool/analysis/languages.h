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
// Go's frames count as native ones.
bool trace_has_go(const struct trace *trace);
// Whether the file is an interpreter and nothing else, or one of its standard modules.
bool module_is_interpreter(const struct trace_module *module);

enum interpreter_part {
    NOT_INTERPRETERS,
    MAY_BE_INTERPRETERS, // it has no name, in a stripped module with an interpreter linked in
    IS_INTERPRETERS,
};
// By location. To be freed.
enum interpreter_part *interpreter_parts_of(const struct trace *trace);

// The line of the innermost frame that an interpreter runs, or 0.
uint32_t stack_script_line(const struct trace *trace, uint32_t stack);
