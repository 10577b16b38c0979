// Finds Go's table of functions in an ELF file.
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/go_table.h"

// NULL if it has none. `elf` is a handle of `file`.
struct go_table *go_file_read(const struct elf_file *file, Elf *elf, bool with_inlined_calls);
void go_file_close(struct go_table *table); // takes NULL too
