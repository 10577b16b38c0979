// Files that appear whole or not at all. They are private: see files.h. The caller owns the struct,
// and ends each successful opening with new_file_close().
#pragma once

#include "base/error.h"

#include <stdio.h>

struct new_file {
    FILE *stream; // the caller writes and closes it
    int descriptor;
    char *path;    // resolved; NULL for a pipe or a device, which is written in place
    char *interim; // its name until it gets that one, where the file system insists on one
    bool is_named;
};

// What happens if another file has the name.
enum name_clash {
    CLASH_REPLACES,
    CLASH_KEEPS_OLD, // the other becomes FILE.old, in place of any file of that name
    CLASH_YIELDS,    // the new one takes a free name such as "trace-2.weft", which `path` gives
};

// "-" is standard output. An existing file stays as it is until the new one is named.
bool new_file_open(struct new_file *file, const char *path, struct error *error);
// A regular file, whatever has that name now. The second argument is as path_resolve() gives it.
bool new_file_create(struct new_file *file, const char *resolved, const char *shown,
                     struct error *error);
// Of a descriptor, which it takes over. It has its name already, if it has any.
bool new_file_adopt(struct new_file *file, int descriptor, const char *shown, struct error *error);

// If another file has the name, this one must be on the disk before it takes over.
bool new_file_sync_if_replacing(struct new_file *file, struct error *error);
// So must that other file, if it is to take the place of a FILE.old.
bool new_file_sync_previous(const struct new_file *file, struct error *error);
// It stays open, and may be written on.
bool new_file_name(struct new_file *file, enum name_clash clash, struct error *error);
// Discards it if it has not been named.
void new_file_close(struct new_file *file);
