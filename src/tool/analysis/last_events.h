// The latest few of a stream of messages or calls, which may come in any order.
#pragma once

#include "base/bytes.h"
#include "trace/rows.h"

struct last_event {
    int64_t time_ns;
    uint32_t thread, site; // a message has no site
    int64_t dur_ns;
    const char *text, *result; // a message, or a call's packed arguments and result
    struct bytes texts;        // which holds those
};

// Oldest first.
struct last_events {
    struct last_event *items;
    size_t count, capacity;
};

// Both copy the texts, and let the oldest event go when there would be more than `most`.
void last_events_add_message(struct last_events *events, size_t most,
                             const struct trace_message *message);
void last_events_add_call(struct last_events *events, size_t most, const struct trace_call *call);
void last_events_free(struct last_events *events);

// For call_text.h. It borrows the event's texts.
struct trace_call last_event_as_call(const struct last_event *event);
