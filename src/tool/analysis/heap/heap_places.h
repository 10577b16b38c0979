// Allocations by the zone and by the frame in which they were made.
#pragma once

#include "analysis/frames/frames.h"
#include "analysis/heap/heap_amount.h"
#include "base/map.h"

struct zone_allocations {
    const char *name; // of the innermost zone; NULL outside any
    struct amount amount;
};

struct frame_allocations {
    struct frame_stat stat;
    struct amount total;
    uint64_t frames_with_any;
    struct amount most; // of the frame with the most allocations
    uint64_t most_number;

    size_t index; // of the frame that `current` counts
    struct amount current;
    size_t next_of_process; // an index of `series`, plus 1
};

struct heap_places {
    ARRAY(struct zone_allocations) zones; // in the end, the one with the most allocations first
    ARRAY(struct frame_allocations) series;

    struct trace *trace;
    struct trace_zone_finder *finder;
    struct frames *frames;
    struct map zone_numbers, first_series; // the latter by process
};

struct heap_places heap_places_start(struct trace *trace, const struct trace_filter *filter);
// Takes allocations in order of time.
void heap_places_add(struct heap_places *places, const struct trace_heap_event *event,
                     struct amount amount);
void heap_places_finish(struct heap_places *places);
void heap_places_free(struct heap_places *places);
