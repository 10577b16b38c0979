// Which slots have a stream: opens one for each new thread, and frees the slot when it is gone. It
// owns the streams. Only for the drain's thread.
#pragma once

#include "record/drain/stream.h"

struct slots {
    struct stream_context *context;
    struct sampler *sampler; // or NULL
    ARRAY(struct stream *) streams;
    struct stream *by_slot[WIRE_SLOTS];
    uint64_t known[WIRE_SLOTS / 64];
};

// Returns how much damage it had to repair.
uint32_t slots_discover(struct slots *slots);
bool slots_is_taken(const struct slots *slots, uint32_t slot);
// Closes the streams that are over and have been read since.
void slots_retire(struct slots *slots);
// For the end of the recording. Threads that still run keep their slots.
void slots_close_all(struct slots *slots);
