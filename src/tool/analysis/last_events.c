#include "analysis/last_events.h"

#include <string.h>

// Nearly every event pushes an older one out, and takes over its memory.
static void add(struct last_events *events, size_t most, struct last_event event) {
    if (events->count == most) {
        if (event.time_ns < events->items->time_ns)
            return;
        event.texts = events->items->texts;
        memmove(events->items, events->items + 1, --events->count * sizeof *events->items);
    }
    event.texts.count = 0;
    bytes_put_string(&event.texts, event.text);
    size_t result_offset = event.texts.count;
    bytes_put_string(&event.texts, event.result);
    event.text = (const char *)event.texts.items;
    event.result = event.text + result_offset;
    size_t place = events->count;
    ARRAY_EXTEND(events, place + 1);
    for (; place && events->items[place - 1].time_ns > event.time_ns; place--)
        events->items[place] = events->items[place - 1];
    events->items[place] = event;
}

void last_events_add_message(struct last_events *events, size_t most,
                             const struct trace_message *message) {
    add(events, most,
        (struct last_event){.time_ns = message->time_ns,
                            .thread = message->thread,
                            .text = message->text,
                            .result = ""});
}

void last_events_add_call(struct last_events *events, size_t most, const struct trace_call *call) {
    add(events, most,
        (struct last_event){.time_ns = call->time_ns,
                            .thread = call->thread,
                            .site = call->site,
                            .dur_ns = call->dur_ns,
                            .text = call->arguments,
                            .result = call->result});
}

void last_events_free(struct last_events *events) {
    ARRAY_EACH (event, events)
        ARRAY_FREE(&event->texts);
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
