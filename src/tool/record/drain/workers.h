// Spreads a list of jobs over the processors. Threads are started when first needed.
#pragma once

#include <stddef.h>

struct workers;

struct workers *workers_create(void);
void workers_destroy(struct workers *workers);
// Calls `run` for each item, here and on up to `helpers` other threads, and returns when all is
// done.
void workers_run(struct workers *workers, size_t helpers, void (*run)(void *item), void **items,
                 size_t count);
