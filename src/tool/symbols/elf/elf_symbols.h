// Each of these sorts the table when it is done.
#pragma once

#include "symbols/symbol_table.h"

#include <gelf.h>

// Adds the functions of .symtab, or else of .dynsym, whose names start with `prefix`.
void symbol_table_add_functions(struct symbol_table *table, Elf *elf, const char *prefix);
// Adds all of those, and the writable variables.
void symbol_table_add_all(struct symbol_table *table, Elf *elf);
// Adds "name@plt" for each stub that calls such a function. The table must be sorted.
void symbol_table_add_plt(struct symbol_table *table, Elf *elf, const char *prefix);
