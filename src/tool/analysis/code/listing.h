// The instructions of a function with their samples, sources, jumps and loops.
#pragma once

#include "trace/instructions.h"

struct listed_instruction {
    struct instruction code;
    const char *target_name; // of what it calls or names, or NULL
    size_t jump;             // the index of the instruction that it jumps to, from 1; or 0
    const char *file;        // of the innermost frame, or NULL
    uint32_t line;
    const char
        *inlined; // "inner < outer": the calls within the function that it is part of; or NULL
    const char *own_file; // the same place in the function itself
    uint32_t own_line;
    int64_t self, total; // the second with what it called
    uint32_t loop_depth;
    bool is_own; // and not of another function, into which this one was inlined
    bool is_jump_target;
    bool precedes_hot; // the samples of the next one may well be its own
};

struct loop {
    size_t first, last;
    int64_t total;
};

// A function may have several: clones, cold parts, and the functions that it was inlined into.
struct listed_part {
    uint32_t module;
    const char *name; // of the symbol
    struct function_code code;
    bool is_stored; // in the trace, and not read from the module's file
    int64_t total;
    ARRAY(struct listed_instruction) instructions;
    ARRAY(struct loop) loops; // by start
};

struct listing {
    ARRAY(struct listed_part) parts; // the costliest first
    int64_t unlisted;                // the cost of code that is not to be had
    uint32_t unlisted_module;
};

// `function` is one of the trace's strings. `by_stack` has the samples' weights.
struct listing listing_compute(struct trace *trace, const struct map *by_stack,
                               const char *function, const struct code_reader *reader,
                               enum assembly_syntax syntax);
void listing_free(struct listing *listing);

// Whether a sample may lie past the instruction that caused it.
bool samples_may_skid(const struct trace *trace);
