// Executable memory of a process, and the way to the very file that was mapped there.
#pragma once

#include "symbols/elf_file.h"

struct code_mapping {
    uint32_t pid;
    uint64_t start, end, file_offset;
    const char *path; // as the kernel gives it: may be "[vdso]", or end in " (deleted)"
    // What tells the build: its id if that is known, otherwise its inode and when it was mapped.
    struct build_id build_id;
    uint64_t inode;
    int64_t age_ns;
};

// False for generated code, which has no module of its own.
bool code_mapping_has_file(const struct code_mapping *mapping);
// The path that the user knows the module by, to be freed.
char *code_mapping_module_path(const struct code_mapping *mapping);
// What tells its build from others of that path, if that is known without opening it, or NULL.
const char *code_mapping_known_build(const struct code_mapping *mapping);
// NULL if that build is out of reach, as when it was replaced or deleted and its process is gone.
struct elf_file *code_mapping_open(const struct code_mapping *mapping);

// A copy in memory, which nobody can write over, or NULL.
struct elf_file *private_copy_of(const struct elf_file *file);

// Reports what a process has mapped now: nothing, if it is gone or may not be looked at.
void code_mappings_list(uint32_t pid, void (*found)(void *context, const struct code_mapping *),
                        void *context);
