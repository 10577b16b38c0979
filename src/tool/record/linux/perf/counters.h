// The events of --counters. Each is sampled by itself, so its counts lie where it happened.
// Needs the sampler's lock.
#pragma once

#include "base/map.h"
#include "record/linux/perf/events.h"
#include "record/tasks/tasks.h"

// Zero-initialised but for the first three it has counted nothing.
struct counters {
    struct trace_writer *writer;
    struct tasks *tasks;
    const struct event_request *request;
    // The share of the time for which the processor had a register for it; 0 until that is known.
    double shares[MOST_COUNTERS + 1];
    int64_t next_look_ns;
    uint32_t switch_site, migration_site; // or 0
    struct map cpus_by_tid;               // plus 1
};

// Says in the trace what is measured. Returns a line on what is not, to be freed; or NULL.
char *counters_start(struct counters *counters, const struct events *events);
// How many events a sample of that ring stands for.
int64_t counters_weigh(const struct counters *counters, const struct ring *ring, uint64_t period);

void counters_switched_in(struct counters *counters, struct task_id task, uint32_t cpu,
                          int64_t time_ns);
void counters_switched_out(struct counters *counters, struct task_id task, int64_t time_ns);
void counters_exited(struct counters *counters, uint32_t tid);

// Now and then asks the kernel how the events have taken turns.
void counters_look(struct counters *counters, const struct events *events, int64_t time_ns);
// Once the events are stopped. `has_totals` if each thread had one set of them.
void counters_finish(struct counters *counters, const struct events *events, bool has_totals);
