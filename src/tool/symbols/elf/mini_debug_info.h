// Fedora and its relatives keep the names of private functions in .gnu_debugdata: an ELF file with
// only a symbol table, compressed with xz.
#pragma once

#include "symbols/symbol_table.h"

#include <gelf.h>

// Adds those, if there are any.
void symbol_table_add_mini_debug_info(struct symbol_table *table, Elf *elf);
