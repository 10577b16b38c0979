#pragma once

#include "record/stacks/module_code.h"
#include "symbols/elf/elf_file.h"

// Leaves it empty if another build has been written over the file.
void module_code_read_elf(struct module_code *code, const struct elf_file *file, const char *path);
