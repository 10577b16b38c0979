// Turns events into records, and counts those that are dropped.
#pragma once

#include "runtime/core.h"

void events_record(struct writer *writer, const struct event *event);
void events_record_stall(struct writer *writer, uint64_t ticks);
// `counts` is indexed by enum wire_drop.
void events_count_dropped(uint32_t *counts, uint32_t *later_counts, const struct event *event);
