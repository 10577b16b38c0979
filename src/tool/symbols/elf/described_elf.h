// An ELF file together with its separate debug file, if it has one.
#pragma once

#include "symbols/elf/elf_functions.h"

struct described_elf {
    Elf *elf, *debug; // either may be NULL
    struct elf_file *debug_file;
};

struct described_elf described_elf_open(const struct elf_file *file, const char *path);
void described_elf_close(struct described_elf *described);
// Adds all functions. False if it is stripped, so that those are only the exported ones.
bool described_elf_add_functions(const struct described_elf *described,
                                 struct elf_functions *functions);

// The one that has the debug information.
static inline Elf *described_elf_dwarf(const struct described_elf *described) {
    return described->debug ? described->debug : described->elf;
}
