// What a struct module_file is here.
#pragma once

#include "record/stacks/module_file.h"
#include "symbols/linux/elf_file.h"

struct held_elf {
    struct module_file common;
    struct elf_file *file, *copy; // `copy` may be NULL
};
