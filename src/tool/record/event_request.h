// The events that --counters and --sample-event name. Zero-initialised it has none.
#pragma once

#include "base/error.h"
#include "trace/counted_events.h"
#include "trace/writer.h"

enum { EVENT_NAME_BYTES = 96 };

struct requested_event {
    char name[EVENT_NAME_BYTES];
    uint64_t period; // or 0, to leave that to weft
};

// An event's site in the trace is its index plus 1.
struct event_request {
    struct requested_event sampled; // has the index 0; without a name, time is sampled
    struct requested_event counters[MOST_COUNTERS];
    size_t counter_count;
};

enum { SAMPLED_EVENT_SITE = 1, FIRST_COUNTER_SITE };

// Each is NAME[/PERIOD]. A NULL list means the usual ones. On failure the request is unchanged.
bool event_request_add_counters(struct event_request *request, const char *list,
                                struct error *error);
bool event_request_set_sampled(struct event_request *request, const char *text,
                               struct error *error);
// Returns how many sites that took.
uint32_t event_request_write_sites(const struct event_request *request,
                                   struct trace_writer *writer);

// Each system's folder provides this. It replaces an alias by the usual name.
bool event_name_check(char name[static EVENT_NAME_BYTES], struct error *error);
