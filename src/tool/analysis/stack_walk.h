// The source-level frames of a stack, innermost first:
//
//   for (struct stack_walk walk = stack_walk_of(trace, stack); stack_walk_next(&walk);)
#pragma once

#include "trace/shown_stacks.h"

#include <string.h>

// The function that has the location's instruction, and into which any others were inlined.
static inline const struct trace_symbol *outermost_symbol(const struct trace *trace,
                                                          uint32_t location) {
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(trace, location, &count);
    return symbols + count - 1;
}

// Such a function goes by its module and offset.
static inline bool function_is_nameless(const char *function) {
    return strstr(function, "+0x");
}

struct stack_walk {
    const struct trace *trace;
    uint32_t rest;  // the stack that follows the current location
    size_t inlined; // frames of that location still to come
    const struct trace_symbol *symbol;
    const char *module; // its path, or ""
};

static inline struct stack_walk stack_walk_of(const struct trace *trace, uint32_t stack) {
    return (struct stack_walk){.trace = trace, .rest = stack};
}

static inline struct stack_walk stack_walk_as_shown(const struct trace *trace, uint32_t stack) {
    return stack_walk_of(trace, trace_shown_stack(trace, stack));
}

static inline bool stack_walk_next(struct stack_walk *walk) {
    if (walk->symbol && walk->inlined) {
        walk->inlined--;
        walk->symbol++;
        return true;
    }
    if (!walk->rest)
        return false;
    const struct trace_stack *stack = trace_stack(walk->trace, walk->rest);
    walk->rest = stack->caller;
    walk->symbol = trace_symbols(walk->trace, stack->location, &walk->inlined);
    walk->inlined--;
    walk->module =
        trace_module(walk->trace, trace_location(walk->trace, stack->location)->module)->path;
    return true;
}
