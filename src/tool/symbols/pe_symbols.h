#pragma once

#include "symbols/pe_file.h"
#include "symbols/symbol_table.h"

// Adds the functions of the COFF symbol table and the exported ones, whose names start with
// `prefix`, and sorts the table. With an empty prefix it adds the writable variables too.
void symbol_table_add_pe(struct symbol_table *table, const struct pe_file *file,
                         const char *prefix);
