// Puts sections into an ELF file in memory, since libdw takes them in no other form.
#pragma once

#include "base/bytes.h"

#include <gelf.h>

// Zero-initialised it is empty.
struct elf_wrapper {
    struct bytes file, names;
    ARRAY(Elf64_Shdr) sections;
};

void elf_wrapper_add(struct elf_wrapper *wrapper, const char *name, const void *bytes, size_t size);
// Gives the file, and frees the rest.
struct bytes elf_wrapper_finish(struct elf_wrapper *wrapper, uint16_t machine);
