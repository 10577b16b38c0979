// debuginfod serves only ELF files.
#include "record/stacks/debug_downloads.h"

struct debug_downloads *debug_downloads_start(void (*arrived)(void *context, struct module *),
                                              void *context) {
    (void)arrived, (void)context;
    return NULL;
}

void debug_downloads_request(struct debug_downloads *downloads, struct module *module) {
    (void)downloads, (void)module;
}

void debug_downloads_finish(struct debug_downloads *downloads, struct trace_writer *writer) {
    (void)downloads, (void)writer;
}
