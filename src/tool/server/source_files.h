// Finds the source files that a trace names.
//
// A trace may come from a stranger and name any file, so only one that lies in a source folder,
// with all links followed, is ever read.
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { LONGEST_SOURCE_PATH = 4096 };

struct source_file {
    char *text; // release with free()
    int64_t modified_s;
    char moved_to[LONGEST_SOURCE_PATH]; // where it was found, if that is not where its name says
};

bool source_file_read_at(const char *path, struct source_file *file, struct error *error);
// `folders` ends with NULL. A checkout may have moved, so the file is also looked for under each
// end of its name, the longest first: /build/app/src/a.c may now be FOLDER/src/a.c.
bool source_file_read(const char *const *folders, const char *name, struct source_file *file,
                      struct error *error);
