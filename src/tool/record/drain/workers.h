// Spreads a list of jobs over the processors. Threads are started when first needed. Only its
// creator calls it. The workers' lock makes all that came before a run visible to the jobs, and all
// that they did visible after it.
#pragma once

#include <stddef.h>

struct workers;

struct workers *workers_create(void);
void workers_destroy(struct workers *workers);
// Calls `run` for each item, here and on up to `helpers` other threads, and returns when all is
// done.
void workers_run(struct workers *workers, size_t helpers, void (*run)(void *item), void **items,
                 size_t count);
