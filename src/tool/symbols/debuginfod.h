// Fetches files from the servers in DEBUGINFOD_URLS, into libdebuginfod's cache. That library
// brings dozens of others with it, so it is loaded only if the variable is set. Safe to call from
// any thread.
#pragma once

#include "symbols/build_id.h"

#include <stdbool.h>
#include <stdint.h>

// `total` is 0 while it is not known. False gives up; that may take a second to be asked.
struct fetch_watcher {
    bool (*goes_on)(void *context, uint64_t bytes, uint64_t total);
    void *context;
};

// If the variable is set but the library is missing, it says so once.
bool debuginfod_is_wanted(void);

// These give the file's path, to be freed, or NULL. The first also fetches the file that dwz has
// made it share with others, and the search for debug files finds both from then on.
char *debuginfod_fetch_debug_file(const struct build_id *id, struct fetch_watcher watcher);
char *debuginfod_fetch_source(const struct build_id *id, const char *path,
                              struct fetch_watcher watcher);
// Of those that have been fetched.
char *debuginfod_known_file(const struct build_id *id);
