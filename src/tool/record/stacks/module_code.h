// What the recorder must know of a module's code at the moment that it takes a stack: how to
// unwind it, and which functions are weft's. Read once and never changed, so threads may share it.
#pragma once

#include "symbols/symbol_table.h"
#include "unwind/eh_frame.h"
#include "unwind/pe.h"

// How the names of weft's functions start.
#define WEFT_FUNCTION_PREFIX "weft_"

// Zero-initialised it describes nothing.
struct module_code {
    // Of an ELF file.
    struct unwind_table table;
    void *frames, *index;                    // the memory that `table` borrows
    void (*close_rule_source)(void *source); // or NULL
    // Of a PE file, laid out as if loaded. The module's file owns the bytes.
    struct pe_image image;
    struct symbol_table thread_entries;

    bool uses_weft;
    struct symbol_table weft_functions;
};

void module_code_free(struct module_code *code);

// The start of the function that holds `offset`. ELF code without unwind information counts as one
// function, up to the next that has some.
uint64_t module_code_function_start(const struct module_code *code, uint64_t offset);
// Whether a thread starts in that function.
bool module_code_is_entry(const struct module_code *code, uint64_t offset);
bool module_code_is_wefts(const struct module_code *code, uint64_t offset);
// True for the names that weft's runtime and header give to their functions.
bool module_code_is_weft_name(const struct module_code *code, const char *function);
