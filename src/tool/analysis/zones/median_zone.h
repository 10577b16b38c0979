// Finds a zone by its duration, such as a typical one to compare another with.
#pragma once

#include "trace/zones.h"

// One that touches the filter's range, and whose duration shares a bucket of the histogram with
// `dur_ns`; it has no text. `name` is a site's own string.
bool zone_find_lasting(struct trace *trace, const struct trace_filter *filter, const char *name,
                       int64_t dur_ns, struct trace_zone *found);
// Fills `median` with a zone of the same name whose duration is within 2% of their median, near
// in time if there is a choice; it has no text. Returns how many zones have that name.
uint64_t median_zone_find(struct trace *trace, const struct trace_zone *zone,
                          struct trace_zone *median);
