// Files that appear whole or not at all, and files that never appear.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct new_file {
    FILE *stream; // the caller writes and closes it
    int descriptor;
    char *path;    // NULL for a pipe or a device, which is written in place
    char *interim; // its name until it is kept, where the file system insists on one
};

// "-" is standard output. An existing file stays as it is until the new one is kept.
bool new_file_open(struct new_file *file, const char *path, struct error *error);
// Gives the file its name if `is_whole`, and else discards it. Returns whether it was kept.
bool new_file_finish(struct new_file *file, bool is_whole, struct error *error);

// A file without a name, for reading and writing, in $TMPDIR or else /var/tmp or /tmp.
FILE *scratch_file_open(struct error *error);
// By which this process can open the descriptor's file again. Release with free().
char *descriptor_path(int descriptor);
