#include "record/drain/function_sites.h"

#include "base/memory.h"

#include <inttypes.h>

void function_sites_init(struct function_sites *functions, struct live_stacks *stacks,
                         const struct function_filter *filter) {
    *functions =
        (struct function_sites){.filter = filter && function_filter_is_set(filter) ? filter : NULL,
                                .stacks = stacks,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .verdicts = memory_zeroed(WIRE_SITE_WORDS, 1)};
}

void function_sites_free(struct function_sites *functions) {
    MAP_EACH (entry, &functions->by_location) {
        struct place_functions *known = (void *)(uintptr_t)entry->value;
        ARRAY_FREE(known);
        free(known);
    }
    map_free(&functions->by_location);
    map_free(&functions->frames);
    map_free(&functions->modules);
    free(functions->verdicts);
}

const struct place_functions *function_sites_at(struct function_sites *functions,
                                                struct code_place place) {
    if (!map_get(&functions->modules, (uintptr_t)place.module))
        return NULL;
    uint32_t location = stacks_location(functions->stacks->stacks, place);
    struct place_functions *known = map_get_pointer(&functions->by_location, location);
    if (!known) {
        known = memory_zeroed(1, sizeof *known);
        *known = naming_ask_functions(stacks_naming(functions->stacks->stacks), place);
        map_put(&functions->by_location, location, (uintptr_t)known);
    }
    return known;
}

// The real name replaces a provisional one later on. Only a filter by name has to wait for it.
static void define(struct function_sites *functions, uint32_t wire_id, uint64_t frame,
                   uint32_t pid) {
    struct site_table *sites = functions->stacks->sites;
    struct code_place place = live_stacks_place(functions->stacks, frame, pid);
    if (frame)
        map_put(&functions->frames, wire_id, frame);
    map_put(&functions->modules, (uintptr_t)place.module, 1);
    char *provisional = string_format("%s+0x%" PRIx64, basename(place.module->path), place.offset),
         *name = NULL;
    uint32_t location = stacks_location(functions->stacks->stacks, place);
    uint32_t id =
        site_table_add(sites, &(struct trace_site){.name = provisional, .location = location});
    bool needs_name = functions->filter && functions->filter->patterns.count;
    naming_request_site(stacks_naming(functions->stacks->stacks), id, location, place,
                        needs_name ? &name : NULL);
    functions->verdicts[wire_id] = !needs_name || function_filter_admits(functions->filter, name)
                                       ? FUNCTION_ADMITTED
                                       : FUNCTION_REFUSED;
    functions->count++;
    functions->admitted += functions->verdicts[wire_id] == FUNCTION_ADMITTED;
    // Release: a reader that finds the id uses the verdict without the lock.
    __atomic_store_n(&sites->ids[wire_id], id, __ATOMIC_RELEASE);
    free(provisional);
    free(name);
}

uint32_t function_sites_id(struct function_sites *functions, uint32_t wire_id, uint32_t pid) {
    struct site_table *sites = functions->stacks->sites;
    union site_copy copy;
    struct trace_site row;
    if (!__atomic_load_n(&sites->ids[wire_id], __ATOMIC_ACQUIRE) &&
        site_table_read(sites, wire_id, &copy, &row) && copy.header.color & WIRE_SITE_OF_FUNCTION) {
        pthread_mutex_lock(&functions->lock);
        if (!__atomic_load_n(&sites->ids[wire_id], __ATOMIC_ACQUIRE))
            define(functions, wire_id, strtoull(row.name, NULL, 16), pid);
        pthread_mutex_unlock(&functions->lock);
    }
    return site_table_id(sites, wire_id);
}
