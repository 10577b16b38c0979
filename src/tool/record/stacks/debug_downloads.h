// Fetches the debug files of modules that have none here, on a thread of its own. Each system's
// folder provides this.
#pragma once

#include "record/stacks/modules.h"
#include "trace/writer.h"

struct debug_downloads;

// NULL unless the user has named a server. `arrived` is called on that thread.
struct debug_downloads *debug_downloads_start(void (*arrived)(void *context, struct module *),
                                              void *context);
// Takes its own reference to the module.
void debug_downloads_request(struct debug_downloads *downloads, struct module *module);
// Waits a moment for what is under way, notes what had to be given up, and frees it.
void debug_downloads_finish(struct debug_downloads *downloads, struct trace_writer *writer);
