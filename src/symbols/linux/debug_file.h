// Finds the files in which a module's debug information was set apart. Only local folders are
// searched: those in WEFT_DEBUG_PATH, separated by colons, and then /usr/lib/debug.
#pragma once

#include "symbols/linux/elf_file.h"

// By build id, or else by .gnu_debuglink. `elf` is a handle of `module`, which ran as `path`.
// NULL if there is none of that build; otherwise `*found_path` is set, and is to be freed.
struct elf_file *debug_file_find(const struct elf_file *module, Elf *elf, const char *path,
                                 char **found_path);

// The file in which dwz keeps what the debug information in `path` shares with others, or NULL.
struct elf_file *debug_file_find_shared(const char *path, const char *name,
                                        const struct build_id *build_id);
