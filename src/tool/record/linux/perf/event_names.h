// The events that the kernel can count, by the names that `perf list` gives them.
#pragma once

#include "record/event_request.h"

#include <linux/perf_event.h>

#define EVENT_SOURCES "/sys/bus/event_source/devices"

struct event_code {
    uint32_t type;
    uint64_t config[3];
    uint64_t period; // 0 to have the kernel adjust it to the sampling rate
    uint32_t precision;
};

// A hybrid processor has a unit for each kind of core, and one may lack an event of another's.
// False if that CPU has none of that name. `sources` is EVENT_SOURCES, except in tests.
bool event_code_find(const char *sources, const char *name, int cpu, struct event_code *code);

// Whether the processor counts it, and so may have too few registers for all.
static inline bool event_is_of_processor(const struct event_code *code) {
    return code->type != PERF_TYPE_SOFTWARE && code->type != PERF_TYPE_TRACEPOINT;
}
