// The way to the very file that a process has mapped.
#pragma once

#include "record/stacks/code_mapping.h"
#include "symbols/linux/elf_file.h"

bool code_mapping_is_vdso(const struct code_mapping *mapping);

// NULL if that build is out of reach, as when it was replaced or deleted and its process is gone.
struct elf_file *code_mapping_open(const struct code_mapping *mapping);

// Reports what a process has mapped now: nothing, if it is gone or may not be looked at.
void code_mappings_list(uint32_t pid, void (*found)(void *context, const struct code_mapping *),
                        void *context);
