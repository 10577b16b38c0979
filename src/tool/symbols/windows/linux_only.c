// Windows has no list of the kernel's functions, and no libdebuginfod.
#include "symbols/debuginfod.h"
#include "symbols/symbolizer.h"

struct symbolizer *symbolizer_open_kernel(void) {
    return symbolizer_create((struct symbol_table){0}, (struct debug_source){0});
}

char *debuginfod_fetch_debug_file(const struct build_id *id, struct fetch_watcher watcher) {
    (void)id, (void)watcher;
    return NULL;
}

char *debuginfod_fetch_source(const struct build_id *id, const char *path,
                              struct fetch_watcher watcher) {
    (void)id, (void)path, (void)watcher;
    return NULL;
}

char *debuginfod_known_file(const struct build_id *id) {
    (void)id;
    return NULL;
}
