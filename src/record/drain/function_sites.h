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
    uint8_t *verdicts; // by wire id, for the sites that have an id in the trace
    uint64_t count, admitted;
};

void function_sites_init(struct function_sites *functions, struct live_stacks *stacks,
                         const struct function_filter *filter);
void function_sites_free(struct function_sites *functions);
// As site_table_id(), for a site that may be a function's in the process of that pid.
uint32_t function_sites_id(struct function_sites *functions, uint32_t wire_id, uint32_t pid);
