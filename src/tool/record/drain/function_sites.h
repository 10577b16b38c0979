// Names the sites of instrumented functions, and judges them by those names. Safe to call from any
// thread.
#pragma once

#include "record/drain/live_stacks.h"
#include "record/function_filter.h"

enum function_verdict { NO_FUNCTION, FUNCTION_ADMITTED, FUNCTION_REFUSED };

struct function_sites {
    const struct function_filter *filter; // NULL if all pass
    struct live_stacks *stacks;
    pthread_mutex_t lock;
    struct map frames;      // by wire id, the function's start
    struct map modules;     // the set of those that have such functions
    struct map by_location; // a struct place_functions, for those that were asked about
    uint8_t *verdicts;      // by wire id, for the sites that have an id in the trace
    uint64_t count, admitted;
};

void function_sites_init(struct function_sites *functions, struct live_stacks *stacks,
                         const struct function_filter *filter);
void function_sites_free(struct function_sites *functions);
// With `lock` held: what the symbols say of a place, or NULL if its module has no such functions.
const struct place_functions *function_sites_at(struct function_sites *functions,
                                                struct code_place place);
// As site_table_id(), for a site that may be a function's in the process of that pid.
uint32_t function_sites_id(struct function_sites *functions, uint32_t wire_id, uint32_t pid);
