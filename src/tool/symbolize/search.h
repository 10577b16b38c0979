// Finds the files of the very build that a module of a trace was.
#pragma once

#include "symbolize/candidates.h"
#include "trace/rows.h"

struct search_result {
    ARRAY(struct candidate *) files;     // the surest first
    const struct candidate *other_build; // one that only has the module's name, or NULL
};

// Looks among `candidates`, and adds to them what is at the module's own path and in the system's
// debug folders. Release `files` with ARRAY_FREE().
struct search_result search_module(struct candidates *candidates,
                                   const struct trace_module *module);
// Asks the servers of DEBUGINFOD_URLS, and says how a slow download goes. If true, search_module()
// now finds the module's debug file.
bool search_servers(const struct trace_module *module);
