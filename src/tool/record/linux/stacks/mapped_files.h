// The way to the very file that a process has mapped.
#pragma once

#include "record/stacks/code_mapping.h"
#include "symbols/elf/elf_file.h"

bool code_mapping_is_vdso(const struct code_mapping *mapping);

bool code_mapping_is_jitdump(const struct code_mapping *mapping);

// NULL if that build is out of reach, as when it was replaced or deleted and its process is gone.
struct elf_file *code_mapping_open(const struct code_mapping *mapping);

// Reports what a process has mapped now: nothing, if it is gone or may not be looked at.
void code_mappings_list(uint32_t pid, void (*found)(void *context, const struct code_mapping *),
                        void *context);
// A program may replace part of a module's code with a copy in huge pages. If that is what the
// mapping is, reports it as that part of the file.
bool code_mapping_find_original(const struct code_mapping *copy,
                                void (*found)(void *context, const struct code_mapping *),
                                void *context);
