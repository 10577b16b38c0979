// Finds the files in which a module's debug information was set apart: in the folders of
// WEFT_DEBUG_PATH, separated by colons, in /usr/lib/debug, and among those that debuginfod has
// delivered. It fetches nothing.
#pragma once

#include "symbols/elf/elf_file.h"

// By build id, or else by .gnu_debuglink. `elf` is a handle of `module`, which ran as `path`.
// NULL if there is none of that build; otherwise `*found_path` is set, and is to be freed.
struct elf_file *debug_file_find(const struct elf_file *module, Elf *elf, const char *path,
                                 char **found_path);

// Looks below the root of a container, which may soon be gone, and keeps the file for the above.
void debug_file_hold(struct elf_file *module, const char *root, const char *path);
// Whether it has its DWARF, itself or in such a file.
bool debug_file_is_at_hand(const struct elf_file *module, const char *path);

// Where the debug file of that build is, to be freed, or NULL.
char *debug_file_path_of(const struct build_id *build_id);
// The checksum by which .gnu_debuglink tells a file.
uint32_t debug_link_checksum(int fd);

// Has `find` asked first for the path of a build's debug file, which it may answer with NULL.
// Not while another thread searches. NULL ends that.
typedef const char *debug_file_finder(void *context, const struct build_id *build_id);
void debug_file_ask_first(debug_file_finder *find, void *context);

// The file in which dwz keeps what the debug information in `path` shares with others, or NULL.
struct elf_file *debug_file_find_shared(const char *path, const char *name,
                                        const struct build_id *build_id);
