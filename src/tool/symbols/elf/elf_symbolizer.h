#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbolizer.h"

// Reads all that it needs of `file`, which ran as `path`, and of its separate debug file, so a
// later change to either does no harm. `file` must outlive it. NULL if `file` has changed already.
struct symbolizer *symbolizer_open_elf(const struct elf_file *file, const char *path);
