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
    free(functions->verdicts);
}

// The real name replaces a provisional one later on. Only a filter by name has to wait for it.
static void define(struct function_sites *functions, uint32_t wire_id, struct code_place place) {
    struct site_table *sites = functions->stacks->sites;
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
            define(functions, wire_id,
                   live_stacks_place(functions->stacks, strtoull(row.name, NULL, 16), pid));
        pthread_mutex_unlock(&functions->lock);
    }
    return site_table_id(sites, wire_id);
}
