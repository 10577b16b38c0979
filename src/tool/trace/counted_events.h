// What the table `info` says of the events that the processor and the kernel counted.
#pragma once

#include "trace/reader.h"

#define COUNTED_KEY "counted" // a row for each event of --counters that was measured
#define COUNTED_TOTAL_KEY                                                                          \
    "counted_total"                 // "COUNT NAME", of the whole recording, where that is known
#define COUNTED_IN_KEY "counted_in" // "user mode", if the kernel's part was out of reach
#define SAMPLE_EVENT_KEY "sample_event"
#define PRECISE_KEY "precise_samples" // they lie at the instruction that caused them

#define UNMEASURED_TOTAL "-" // in place of the count, if the event never had its turn

// These come from the records of context switches, which every user gets, and so have no stacks.
#define SWITCHES_EVENT "context-switches"
#define MIGRATIONS_EVENT "cpu-migrations"

enum { MOST_COUNTERS = 12 };

// What the samples count, or NULL if they stand for time.
static inline const char *trace_sample_event(const struct trace *trace) {
    return trace_info(trace, SAMPLE_EVENT_KEY, 0);
}
