// What a struct module_file is here.
#pragma once

#include "record/stacks/module_file.h"
#include "symbols/elf/elf_file.h"

struct held_elf {
    struct module_file common;
    struct elf_file *file, *copy; // `copy` may be NULL
};

static inline const struct elf_file *held_elf_safest(const struct held_elf *held) {
    return held->copy ? held->copy : held->file;
}
