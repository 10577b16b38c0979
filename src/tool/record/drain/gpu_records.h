// Puts the zones that a GPU has timed on the trace's clock. Safe to call from any thread.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "record/drain/gpu_clock.h"

#include <pthread.h>

struct record;
struct stream;

struct gpu_contexts {
    pthread_mutex_t lock;
    struct map ids;                 // by process and the number that it gave the context
    ARRAY(struct gpu_clock) clocks; // by id - 1
};

void gpu_records_take(struct stream *stream, const struct record *record);
void gpu_contexts_free(struct gpu_contexts *contexts);
