#include "analysis/last_events.h"

#include "base/memory.h"

#include <string.h>

static void release(struct last_event *event) {
    free(event->text);
    free(event->result);
}

// NULL if an event of that time is too old to be kept.
static struct last_event *place_for(struct last_events *events, size_t most, int64_t time_ns) {
    if (events->count == most) {
        if (time_ns < events->items->time_ns)
            return NULL;
        release(events->items);
        memmove(events->items, events->items + 1, --events->count * sizeof *events->items);
    }
    size_t place = events->count;
    ARRAY_EXTEND(events, place + 1);
    for (; place && events->items[place - 1].time_ns > time_ns; place--)
        events->items[place] = events->items[place - 1];
    return &events->items[place];
}

void last_events_add_message(struct last_events *events, size_t most,
                             const struct trace_message *message) {
    struct last_event *event = place_for(events, most, message->time_ns);
    if (event)
        *event = (struct last_event){.time_ns = message->time_ns,
                                     .thread = message->thread,
                                     .text = string_copy(message->text)};
}

void last_events_add_call(struct last_events *events, size_t most, const struct trace_call *call) {
    struct last_event *event = place_for(events, most, call->time_ns);
    if (event)
        *event = (struct last_event){.time_ns = call->time_ns,
                                     .thread = call->thread,
                                     .site = call->site,
                                     .dur_ns = call->dur_ns,
                                     .text = string_copy(call->arguments),
                                     .result = string_copy(call->result)};
}

void last_events_free(struct last_events *events) {
    ARRAY_EACH (event, events)
        release(event);
    ARRAY_FREE(events);
}

struct trace_call last_event_as_call(const struct last_event *event) {
    return (struct trace_call){.time_ns = event->time_ns,
                               .thread = event->thread,
                               .site = event->site,
                               .dur_ns = event->dur_ns,
                               .ended = 1,
                               .arguments = event->text,
                               .result = event->result};
}
