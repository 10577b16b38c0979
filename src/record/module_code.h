// What the recorder must know of a module's code at the moment that it takes a stack: how to
// unwind it, and which functions are weft's. Read once and never changed, so threads may share it.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"
#include "unwind/eh_frame.h"

// Zero-initialised it describes nothing.
struct module_code {
    struct unwind_table table;
    void *frames, *index; // the memory that `table` borrows
    bool uses_weft;
    struct symbol_table weft_functions;
};

// Leaves it empty if another build has been written over the file.
void module_code_read(struct module_code *code, const struct elf_file *file);
void module_code_free(struct module_code *code);

// The start of the function that holds `offset`, or `offset` itself if that is not known.
uint64_t module_code_function_start(const struct module_code *code, uint64_t offset);
bool module_code_is_wefts(const struct module_code *code, uint64_t offset);
// True for the names that weft's runtime and header give to their functions.
bool module_code_is_weft_name(const struct module_code *code, const char *function);
