// The names that the linker knows for code. Zero-initialised it is empty.
#pragma once

#include "base/bytes.h"
#include "symbols/range_index.h"

#include <gelf.h>

struct symbol_table {
    struct range_index ranges; // each value is an offset in `names`
    struct bytes names;
};

// Adds the functions of .symtab, or else of .dynsym, whose names start with `prefix`.
void symbol_table_add_functions(struct symbol_table *table, Elf *elf, const char *prefix);
// Adds "name@plt" for each stub that calls such a function. The table must be sorted.
void symbol_table_add_plt(struct symbol_table *table, Elf *elf, const char *prefix);
// Adds the running kernel's functions, if the user may see their addresses.
void symbol_table_add_kernel(struct symbol_table *table);

// For the three above, each of which sorts the table when it is done.
void symbol_table_add(struct symbol_table *table, struct range range, const char *name);

// Still mangled, or NULL. Valid until something is added.
const char *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_free(struct symbol_table *table);
