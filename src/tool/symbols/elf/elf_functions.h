// The functions that an ELF file defines, under each of their names.
#pragma once

#include "symbols/elf/elf_file.h"

struct elf_function {
    const char *name; // lasts as long as the handle
    uint64_t address, size;
    bool is_local;
};

struct elf_functions {
    struct elf_function *items; // release with ARRAY_FREE()
    size_t count, capacity;
};

// Adds those of SHT_SYMTAB or SHT_DYNSYM, in their default versions. False if it has no such table.
bool elf_functions_add(struct elf_functions *functions, Elf *elf, uint32_t table);
// The first of that name, or NULL.
const struct elf_function *elf_functions_find(const struct elf_functions *functions,
                                              const char *name);
// The first that starts there, or NULL.
const struct elf_function *elf_functions_at(const struct elf_functions *functions,
                                            uint64_t address);
