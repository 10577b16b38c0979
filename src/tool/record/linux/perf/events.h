// Opens the perf events of a process and all its descendants, or of whole CPUs, one of each kind
// for each CPU, asking for as much as this kernel, this user and the limit on locked memory allow.
#pragma once

#include "base/error.h"
#include "record/linux/perf/attributes.h"

struct events {
    struct event_plan plan; // what was granted
    ARRAY(struct ring) rings;
    uint32_t cpu_count;
    bool lacks_headroom; // the rings use up the program's share of locked memory
};

struct event_wishes {
    uint32_t hz;
    bool wait_stacks, faults;
    const struct event_request *named;
};

// They start when the process calls exec. Raises our own limits, so fork the program first.
bool events_open(struct events *events, uint32_t pid, const struct event_wishes *wishes,
                 struct error *error);
// For all that runs, or with a cgroup's folder for all of that. They start at once.
bool events_open_cpu_wide(struct events *events, const char *cgroup,
                          const struct event_wishes *wishes, struct error *error);
void events_stop(struct events *events);
void events_close(struct events *events);

// The kernel reports a loss with the next record that fits. This is what it has yet to report.
uint64_t events_unreported_losses(const struct events *events, const struct ring *ring);

struct event_reading {
    uint64_t count, enabled_ns, running_ns, lost;
};

// Of all events that write to the ring, but for that of wake-ups.
struct event_reading events_read(const struct ring *ring);
