// Gives one running thread the events that write to the rings. Its later threads and children
// inherit them.
#pragma once

#include "record/linux/perf/events.h"

struct thread_events {
    struct events *events;
    bool only_threads_inherit;
    int most_descriptor; // those above are left for the rest of the recorder
};

// Fails if that thread could not be given any events.
bool thread_events_prepare(struct thread_events *opener, struct events *events, uint32_t tid,
                           bool omits_children, struct error *error);
// They start at once, one after the other. Returns 0, or an error number and leaves none open.
int thread_events_open(const struct thread_events *opener, uint32_t tid);
// The limit on open files that would do for so many threads.
uint64_t thread_events_limit_for(const struct thread_events *opener, size_t threads);
