// The names of files. Release what these return with free().
#pragma once

#include <stdbool.h>

#define OLD_ENDING ".old"

// "-" is standard input or output, and never the name of a file.
bool path_is_dash(const char *path);
// `name` in the folder of `path`.
char *path_beside(const char *path, const char *name);
// The last dot of the file's name, or else the end of `path`.
const char *path_ending(const char *path);
// "trace.weft" with '.' and 2 is "trace.2.weft".
char *path_numbered(const char *path, char separator, unsigned number);
// FILE.old, under which a file is kept when a new one takes its name.
char *path_of_old(const char *path);
// The name of the file at `resolved` for a user who asked for `given`: from the same folder, if
// that leads to it.
char *path_as_given(const char *resolved, const char *given);
// Creates the folders above it that are missing. A failure shows when the file is created.
void path_create_folders(const char *path);
