// The copies of modules' files that the recorder holds.
#pragma once

#include "record/stacks/module_file.h"
#include "symbols/pe_file.h"

// NULL unless the file at `path` is that build, or `id` is empty.
struct pe_file *pe_read_build(const char *path, const struct build_id *id, enum pe_parts parts);
// NULL if it was gone when its code was wanted. Takes NULL too.
const struct pe_file *module_pe_file(const struct module_file *file);
