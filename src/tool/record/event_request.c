#include "record/event_request.h"

#include "base/units.h"

#include <stdio.h>
#include <string.h>

#define HARDWARE_EVENTS "cycles,instructions,cache-misses,branch-misses"
#define SOFTWARE_EVENTS "page-faults," SWITCHES_EVENT "," MIGRATIONS_EVENT

static bool parse_event(const char *text, size_t length, struct requested_event *event,
                        struct error *error) {
    size_t blanks = strspn(text, " ");
    for (text += blanks, length -= blanks; length && text[length - 1] == ' ';)
        length--;
    if (!length || length >= sizeof event->name)
        return error_set(error, "an event's name is %s", length ? "too long" : "empty");
    *event = (struct requested_event){0};
    memcpy(event->name, text, length);
    char *slash = strrchr(event->name, '/');
    int64_t period = 0;
    if (slash && !parse_integer(slash + 1, 1, INT64_C(1) << 40, &period, error))
        return error_set(error, "'%s' is not EVENT or EVENT/PERIOD", event->name);
    if (slash)
        *slash = '\0';
    event->period = (uint64_t)period;
    return event_name_check(event->name, error);
}

static bool add_list(struct event_request *request, const char *list, struct error *error) {
    for (const char *end; list; list = *end ? end + 1 : NULL) {
        struct requested_event event;
        end = list + strcspn(list, ",");
        if (!parse_event(list, (size_t)(end - list), &event, error))
            return false;
        size_t index = 0;
        while (index < request->counter_count &&
               strcmp(request->counters[index].name, event.name) != 0)
            index++;
        if (index == MOST_COUNTERS)
            return error_set(error,
                             "at most %d events can be counted, with the three of the kernel's",
                             MOST_COUNTERS);
        if (index == request->counter_count)
            request->counters[request->counter_count++] = event;
    }
    return true;
}

bool event_request_add_counters(struct event_request *request, const char *list,
                                struct error *error) {
    struct event_request longer = *request;
    if (!add_list(&longer, list ? list : HARDWARE_EVENTS, error) ||
        !add_list(&longer, SOFTWARE_EVENTS, error))
        return false;
    *request = longer;
    return true;
}

bool event_request_set_sampled(struct event_request *request, const char *text,
                               struct error *error) {
    if (!parse_event(text, strlen(text), &request->sampled, error))
        return false;
    if (strcmp(request->sampled.name, "cpu-clock") == 0) // as by default
        request->sampled = (struct requested_event){0};
    return true;
}

uint32_t event_request_write_sites(const struct event_request *request,
                                   struct trace_writer *writer) {
    uint32_t count =
        request->counter_count || *request->sampled.name ? 1 + (uint32_t)request->counter_count : 0;
    for (uint32_t i = 0; i < count; i++)
        trace_writer_add(writer, TRACE_SITES,
                         &(struct trace_site){.id = i + 1,
                                              .name = i ? request->counters[i - 1].name
                                                        : request->sampled.name});
    return count;
}
