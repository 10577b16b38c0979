// The names that one program image gives to the code that it generates. Each system's folder
// provides this. Safe to call from any thread.
#pragma once

#include "record/stacks/code_mapping.h"
#include "symbols/symbolizer.h"

struct generated_code;

struct generated_code *generated_code_create(uint32_t pid);
void generated_code_destroy(struct generated_code *code); // takes NULL too
// Where it has no name of its own it has the parent's, which must outlive it.
void generated_code_inherit(struct generated_code *code, struct generated_code *parent);
// A runtime tells of its file of names by mapping it.
void generated_code_see_mapping(struct generated_code *code, const struct code_mapping *mapping);

// The offset that stands for the code at that address at that time, by os_clock_ns(). It is the
// address itself until other code has taken its place.
uint64_t generated_code_offset(struct generated_code *code, uint64_t address, int64_t time_ns);
// The bytes of the function at one of those offsets, if a jitdump has them; else NULL. They last as
// long as `code`. Only on Linux.
const void *generated_code_function(struct generated_code *code, uint64_t offset, uint64_t *start,
                                    uint64_t *size);
// Names those offsets. It borrows `code`.
struct symbolizer *generated_code_symbolizer(struct generated_code *code);

struct generated_outcome {
    bool has_names;
    bool has_late_names; // some came after the first offset
    const char *refused; // a file that was there but not to be trusted, or NULL
};

// Reads the last names, and lets go of the process's files. May be repeated.
struct generated_outcome generated_code_end(struct generated_code *code);
