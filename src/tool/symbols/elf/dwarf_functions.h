// What debug information says of functions: their signatures, and where they were inlined.
#pragma once

#include "symbols/elf/elf_file.h"

struct function_visitor {
    bool (*wants_signature)(void *context, uint64_t address, bool *is_local);
    // See wire/call_values.h. It ends before the first argument whose place is not certain.
    void (*take_signature)(void *context, uint64_t address, const char *signature);
    // Both are symbols, or else plain names. They last as long as the walk. It may be NULL.
    void (*take_inlining)(void *context, const char *function, const char *caller);
    int (*argument_register)(bool is_real, int index); // as DWARF numbers it, or -1
    void *context;
};

// False if it has stopped after three seconds, since a process waits for it.
bool dwarf_functions_walk(Elf *elf, const struct function_visitor *visitor);
