// Finds causes for a save in what is recorded: slow zones, frames and spans, and crashes. Like the
// ring that it watches, it is for one thread at a time.
#pragma once

#include "base/map.h"
#include "record/flight/flight.h"
#include "trace/ring.h"

enum cause_kind { CAUSE_HITCH, CAUSE_CRASH, CAUSE_PROGRAM, CAUSE_USER, CAUSE_END, CAUSE_PERIOD };

struct cause {
    enum cause_kind kind;
    int64_t start_ns, end_ns;
    char *text; // owned; says what happened
};

struct cause_list {
    struct cause *items;
    size_t count, capacity;
};

struct hitch {
    int64_t start_ns, end_ns;
    uint32_t trigger;
    const char *noun;
};

struct watched_mark {
    int64_t time_ns;
    uint32_t trigger, process;
    uint32_t step; // enum trace_step
};

struct trigger_state {
    bool is_seen;
    int64_t covered_from_ns, covered_to_ns; // by the file of its last hitch
    int64_t last_end_ns;
};

// Zero-initialised but for `options` it is ready.
struct cause_finder {
    const struct flight_options *options;
    ARRAY(struct trigger_state) triggers;
    ARRAY(uint32_t) triggers_by_site; // an index, plus 1
    ARRAY(uint32_t) processes_by_thread;
    struct map last_marks;            // by process and trigger: the time, plus 1
    struct map crashed;               // by process, its start plus 1
    ARRAY(struct watched_mark) marks; // not yet made into frames
    ARRAY(struct hitch) hitches;
    struct cause_list crashes;
};

struct ring_watcher cause_finder_watcher(struct cause_finder *finder);
// Adds what has been found, up to `room` causes, and returns how many more there were. All events
// before `read_ns` must have been seen.
uint64_t cause_finder_take(struct cause_finder *finder, int64_t read_ns, size_t room,
                           struct cause_list *causes);
void cause_finder_free(struct cause_finder *finder);
