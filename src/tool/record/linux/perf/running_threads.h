// Sees to it that each thread of a running tree of processes is recorded, and only once, while they
// start threads and children. One thread at a time.
#pragma once

#include "record/linux/perf/translator.h"

struct running_threads;

// NULL if the kernel refuses the first process.
struct running_threads *running_threads_create(const struct sampler_options *options,
                                               struct events *events, struct error *error);
void running_threads_destroy(struct running_threads *threads);

// Takes a step towards following every thread. Drain the rings before each. False if there was
// nothing to do, which a later record may change.
bool running_threads_step(struct running_threads *threads, struct translator *translator);
// Gives a line for each reason for which threads were left out.
void running_threads_tell(const struct running_threads *threads,
                          void (*say)(void *context, const char *line), void *context);
// Passes the record on, unless it is a duplicate or from before its thread's start in the trace.
void running_threads_take(struct running_threads *threads, struct translator *translator,
                          struct ring *ring, const struct perf_event_header *record);
