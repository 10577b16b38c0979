// What the replay needs to know of a slice, in order of time.
#pragma once

#include "analysis/path/edges.h"

// At one moment they take effect in this order.
enum replay_event_kind {
    EVENT_SAMPLE, // `index` is that of the slice's sample
    EVENT_ZONE,   // of its zone
    EVENT_WRITE,  // `object` is the channel, and `count` the bytes
    EVENT_ARRIVE, // at the barrier `object`
    EVENT_WAKE,   // `index` is that of the wait
    EVENT_SPAWN,  // `index` is the new thread
    EVENT_EXIT,   // `count` is 1 if that ends the process
    EVENT_RESUME, // `index` is that of the wait, and `count` 1 if it has an edge
    EVENT_LEAVE,
    EVENT_READ,
    EVENT_JOIN, // some thread that this one has started
    EVENT_REAP, // `object` is the child's end
    EVENT_WAIT, // `index` is that of the wait
};

struct replay_event {
    int64_t time_ns;
    uint64_t object, count;
    uint32_t thread, index;
    enum replay_event_kind kind;
    bool is_for_turn; // of a wake: see wait_is_for_turn()
};

// They belong to the slice.
const struct replay_event *replay_events_of(struct slices *slices, struct slice *slice,
                                            size_t *count);
