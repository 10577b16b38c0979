// Reads the rings that perf events write to, as one stream in order of time.
#pragma once

#include "base/array.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct ring {
    struct perf_event_mmap_page *control; // NULL if it is not mapped
    const uint8_t *data;
    uint64_t size; // a power of two
    int fd;
    uint32_t cpu_index; // among the CPUs that are sampled, from 0
    bool holds_samples;
    uint64_t reported_lost; // the sum of its PERF_RECORD_LOST
};

// False with `errno` set.
bool ring_map(struct ring *ring, uint64_t size);
// Closes its event too.
void ring_close(struct ring *ring);
uint64_t ring_unread_bytes(const struct ring *ring);

struct queued_record {
    uint64_t time, position;
    struct ring *ring;
};

// Zero-initialised it is empty.
struct ring_merger {
    ARRAY(struct queued_record) queue;
    size_t taken;
    ARRAY(uint64_t) joined; // a record that wraps around the end of its ring
};

// Queues the records up to `time`, which must have been read from the clock before this call.
// Whatever caused one of those was written earlier still, so it is queued too and comes first.
void ring_merger_collect(struct ring_merger *merger, struct ring *rings, size_t count,
                         uint64_t time);
// The next queued record, valid until the next call, or NULL. Call it until then.
const struct perf_event_header *ring_merger_next(struct ring_merger *merger, struct ring **ring);
void ring_merger_free(struct ring_merger *merger);
