// Opens the perf events of a process and all its descendants, asking for as much as this kernel,
// this user and the limit on locked memory allow.
//
// Each CPU has two rings. Samples, which are large, have their own, so that an overrun does not
// cost the task records (forks, mappings and the like) on which all later samples depend.
#pragma once

#include "base/error.h"
#include "record/perf/ring.h"

enum { FULL_STACK_COPY_BYTES = 65000 }; // a whole record must stay below 64 KiB

struct events {
    ARRAY(struct ring) rings;
    uint32_t cpu_count;
    int64_t period_ns;
    uint64_t sample_ring_bytes;
    uint32_t stack_copy_bytes;
    bool samples_kernel; // if not, the task records include context switches
    bool has_build_ids;
    bool counts_lost;
};

// They start when the process calls exec.
bool events_open(struct events *events, uint32_t pid, uint32_t hz, struct error *error);
void events_stop(struct events *events);
void events_close(struct events *events);

// The kernel reports a loss with the next record that fits. This is what it has yet to report.
uint64_t events_unreported_losses(const struct events *events, const struct ring *ring);
