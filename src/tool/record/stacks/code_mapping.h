// Executable memory of a process. On Windows a mapping is a whole image, with `file_offset` 0.
#pragma once

#include "symbols/build_id.h"

#include <stdbool.h>
#include <stdint.h>

struct code_mapping {
    uint32_t pid;
    uint64_t start, end, file_offset;
    const char *path; // as the kernel gives it: may be "[vdso]", or end in " (deleted)"
    // What tells the build: its id if that is known, otherwise its inode and when it was mapped.
    struct build_id build_id;
    uint64_t inode;
    int64_t age_ns;
};

// False for generated code, which has one module for each process.
bool code_mapping_has_file(const struct code_mapping *mapping);
// Whether a file that is no module may hold such code, or the names of it.
bool code_mapping_may_be_generated(const struct code_mapping *mapping);
// The path that the user knows the module by, to be freed.
char *code_mapping_module_path(const struct code_mapping *mapping);
// What tells its build from others of that path, if that is known without opening it, or NULL.
const char *code_mapping_known_build(const struct code_mapping *mapping);

// The mapping of a module that a process has described as os_describe_module() does. Its `path`
// is to be freed.
struct code_mapping code_mapping_described(uint32_t pid, const char *path, const char *build_id,
                                           const char *inode_and_time);
