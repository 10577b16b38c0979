// Puts the kernel logger's records in order of time.
//
// Each CPU fills buffers of its own, which are delivered when they are full or after a second. So
// a record is held until every CPU has been heard from since, or has been silent for too long.
#pragma once

#include "base/array.h"
#include "record/etw/payloads.h"

struct held_record;

enum etw_timing {
    ETW_IN_TURN,
    ETW_HURRIED, // for lack of room, so earlier ones may still come
    ETW_LATE,    // after a later one has been handed over
};

// Start it zero-initialised, with the first group set.
struct etw_sequencer {
    uint64_t ticks_per_second;
    uint32_t cpu_count;
    size_t most_bytes; // beyond these, the oldest records do not wait
    void (*take)(void *context, const struct etw_record *record, enum etw_timing timing);
    void *context;

    ARRAY(struct held_record *) heap;
    ARRAY(uint64_t) newest_by_cpu;
    size_t held_bytes;
    uint64_t arrivals, reached_ticks;
};

// Copies the record, and hands over those whose turn has come.
void etw_sequencer_add(struct etw_sequencer *sequencer, const struct etw_record *record);
// Hands over the rest, and frees its memory.
void etw_sequencer_finish(struct etw_sequencer *sequencer);
