// The files of a flight recording: their names, and what becomes of an earlier recording's. The
// saver owns it, and uses it on one thread at a time.
#pragma once

#include "base/array.h"
#include "base/new_file.h"

// In a save's `info` table, with its number.
#define SAVE_NUMBER_KEY "save"

struct save_files {
    const char *given;
    char *first;     // resolved
    unsigned number; // of the last save; 0 before the first
    char *last;      // its path for the user
    // The newest saves stay open, so that they can be written again if they are deleted.
    ARRAY(struct held_save {
        int descriptor;
        char *path;
    }) held;
    // Is given lines for the user, and takes them over.
    void (*tell)(void *context, char *line);
    void *context;
};

// Fails now, and not after days, if `path` will not do. Set `tell` and `context` before.
bool save_files_start(struct save_files *files, const char *path, struct error *error);
// Opens the next save, and gives its number.
bool save_files_open(struct save_files *files, struct new_file *file, unsigned *number,
                     struct error *error);
// Names it. Before the first, it moves an earlier recording's files aside.
bool save_files_keep(struct save_files *files, struct new_file *file, unsigned number,
                     struct error *error);
// Writes those again that have been deleted.
bool save_files_restore(struct save_files *files, struct error *error);
void save_files_free(struct save_files *files);
