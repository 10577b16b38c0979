// Windows has no list of the kernel's functions and no libdebuginfod, and so little to cache.
#include "symbols/cache.h"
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

struct cache_entry cache_open(const char *name, uint64_t version) {
    (void)name, (void)version;
    return (struct cache_entry){0};
}

void cache_close(struct cache_entry *entry) {
    (void)entry;
}

bool cache_takes(size_t size) {
    (void)size;
    return false;
}

void cache_store(const char *name, uint64_t version, const void *bytes, size_t size) {
    (void)name, (void)version, (void)bytes, (void)size;
}
