// Puts the zones that a GPU has timed on the trace's clock, and links them to the calls that
// submitted them.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "record/drain/gpu_clock.h"
#include "trace/writer.h"

#include <pthread.h>

struct record;
struct stream;

struct gpu_contexts {
    pthread_mutex_t lock;
    struct map ids;                // by process and the number that it gave the context
    ARRAY(struct gpu_context) all; // by id - 1
    // One thread may read the times of what another has submitted, whose stream is read later.
    ARRAY(struct unlinked_zone) unlinked;
};

// Safe to call from any thread.
void gpu_records_take(struct stream *stream, const struct record *record);
// While no stream is being read. All have been read up to that time.
void gpu_contexts_sweep(struct gpu_contexts *contexts, struct trace_writer *writer,
                        int64_t time_ns);
void gpu_contexts_free(struct gpu_contexts *contexts);
