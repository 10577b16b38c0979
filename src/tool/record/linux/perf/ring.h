// Reads the rings that perf events write to, as one stream in order of time. The kernel writes a
// ring's head and data, and the holder of the sampler's lock its tail.
#pragma once

#include "base/array.h"
#include "record/linux/perf/event_names.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

// Stack copies are large. They have rings of their own, so that an overrun of one kind costs
// neither the other kind nor the task records on which all later stacks depend.
enum ring_kind {
    RING_TASKS, // forks, execs, names, mappings, exits, context switches and wake-ups
    RING_SAMPLES,
    RING_WAIT_STACKS,
    RING_FAULTS,
    RING_COUNTS, // one for each event of --counters
    RING_KINDS,
};

struct ring {
    struct perf_event_mmap_page *control; // NULL if it is not mapped
    const uint8_t *data;
    uint64_t size; // a power of two
    int fd;
    int wakeups_fd;        // a second event that writes to it, or -1
    ARRAY(int) thread_fds; // more that do, if the recording is attached
    enum ring_kind kind;
    uint32_t site;           // of the event that the user named, or 0
    struct event_code event; // with that
    uint32_t cpu;            // as the system numbers it
    uint32_t cpu_index;      // among the CPUs that are sampled, from 0
    uint64_t reported_lost;  // the sum of its PERF_RECORD_LOST
};

// A descriptor, or -1 with `errno` set.
int perf_event_open(const struct perf_event_attr *attributes, uint32_t pid, int cpu);
// The same for all that runs on the CPU, or for those of it that a cgroup's descriptor has.
int perf_open_cpu_event(const struct perf_event_attr *attributes, int cgroup, int cpu);
// The same for an event of our own process that never records anything.
int perf_open_idle_event(bool includes_kernel);

// False with `errno` set.
bool ring_map(struct ring *ring, uint64_t size);
// Closes its events too.
void ring_close(struct ring *ring);
// Spares a tracepoint's stack copy at a preemption. If it fails, those stacks are thrown away
// later.
void ring_skip_preemptions(const struct perf_event_attr *attributes, enum ring_kind kind, int fd);
uint64_t ring_unread_bytes(const struct ring *ring);

// The records of one ring that are still to be merged.
struct ring_cursor {
    uint64_t time; // of the first
    uint64_t position, head;
    struct ring *ring;
};

// Zero-initialised it is empty.
struct ring_merger {
    ARRAY(struct ring_cursor) heap; // the earliest first
    uint64_t until;
    bool has_lent;          // the first cursor's record is with the caller
    ARRAY(uint64_t) joined; // a record that wraps around the end of its ring
};

// Starts on the records up to `time`, which must have been read from the clock before this call.
// Whatever caused one of those was written earlier still, so it is included and comes first.
void ring_merger_start(struct ring_merger *merger, struct ring *rings, size_t count, uint64_t time);
// The next record, valid until the next call, or NULL. Call it until then.
const struct perf_event_header *ring_merger_next(struct ring_merger *merger, struct ring **ring);
void ring_merger_free(struct ring_merger *merger);
