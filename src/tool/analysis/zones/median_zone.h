// Finds a typical zone to compare another with.
#pragma once

#include "trace/zones.h"

// Fills `median` with a zone of the same name whose duration is within 2% of their median, near
// in time if there is a choice; it has no text. Returns how many zones have that name.
uint64_t median_zone_find(struct trace *trace, const struct trace_zone *zone,
                          struct trace_zone *median);
