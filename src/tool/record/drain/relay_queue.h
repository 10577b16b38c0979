// What relay.c, which fills a thread's queue, shares with relay_merge.c, which empties it. The
// relay owns it, and it outlives its stream. It is filled while streams are read and emptied in
// between, so it has no lock.
#pragma once

#include "record/drain/fibers.h"

// Beside the kinds of records.
enum {
    RELAYED_ZONES = WIRE_KIND_LIMIT, // nothing but the words that follow
    RELAYED_GAP,                     // the value is 1 if a change of fiber was dropped
    RELAYED_THREAD_END,              // the value is its time
};

struct relayed {
    uint64_t ticks;
    int64_t time_ns; // by the same calibration as the thread's own zones
    uint32_t kind, wire_id;
    uint32_t stack;
    uint32_t words; // how many begins and ends follow it
    uint64_t values[2], wide_value;
    char *text; // owned; NULL for an empty one
};

struct relay_queue {
    ARRAY(struct relayed) entries;
    ARRAY(uint64_t) words;
    size_t entries_taken, words_taken;
    struct fiber_runner runner;
    struct relay_process *process; // NULL until its first entry is taken
    bool is_closed;
};
