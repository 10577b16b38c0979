// The counts of the processor's and the kernel's events, by function, zone and thread.
#pragma once

#include "base/array.h"
#include "trace/counted_events.h"

enum { MOST_EVENTS = MOST_COUNTERS + 1, NO_EVENT = MOST_EVENTS };

// Those that were measured, so that a 0 means 0.
struct counted_events {
    size_t count;
    struct counted_event {
        const char *name;
        bool has_places; // its rows have stacks
        bool has_total;  // of the whole recording, as the kernel gave it
        int64_t total;
    } all[MOST_EVENTS];
};

struct counted_events counted_events_of(const struct trace *trace);
// Its index, or NO_EVENT.
size_t counted_event_named(const struct counted_events *events, const char *name);

// By the index of the event. NO_EVENT has 0.
struct tally {
    int64_t counts[MOST_EVENTS + 1];
    uint64_t samples[MOST_EVENTS + 1];
};

struct tally_row {
    const char *name; // of a function or zone; NULL outside any
    uint32_t id;      // of a function's module, or of a thread
    struct tally tally;
};

struct tally_rows {
    struct tally_row *items;
    size_t count, capacity;
};

struct event_profile {
    struct counted_events events;
    struct tally sampled;
    struct tally
        all; // also what came after each thread's last sample, if the filter has the whole trace
    struct tally_rows functions, zones,
        threads; // by their own counts of the first event; the largest first
};

struct event_profile event_profile_compute(struct trace *trace, const struct trace_filter *filter);
void event_profile_free(struct event_profile *profile);
// Only the sum of the samples.
struct tally events_tally(struct trace *trace, const struct counted_events *events,
                          const struct trace_filter *filter);
