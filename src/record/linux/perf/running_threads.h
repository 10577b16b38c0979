// Gives each thread of a running process the events that write to the rings. Its later threads and
// children inherit them.
#pragma once

#include "record/linux/perf/events.h"

// `*unsure` counts the threads that began meanwhile, and so may have inherited none.
bool running_threads_follow(struct events *events, uint32_t pid, size_t *unsure,
                            struct error *error);
void running_threads_start(struct events *events);
