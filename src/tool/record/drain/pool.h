// What the recorder knows of chunks: it alone makes them blank and frees them. The pool is for the
// drain's thread, which lends each taken chunk to its stream for one visit.
#pragma once

#include "record/drain/shared.h"

struct chunk {
    struct wire_chunk place;
    uint32_t index;      // as a slot's `current` word names it
    uint32_t generation; // the true one
    uint32_t lease;      // its number, while it is taken
    uint32_t position;   // of the first unread word
    uint32_t strays;     // words of this lease that made no sense
    uint32_t sealed_position;
    int64_t taken_ns, sealed_ns; // when the recorder saw or did that; 0 if it has not
};

struct pool {
    struct shared *shared;
    struct chunk chunks[WIRE_MAX_POOL_CHUNKS];
    uint32_t prepared_small, prepared_large;
    int64_t prepared_ns;
    bool is_used, is_short;
};

// Unless it `expects_events`, the rest of the pool is made ready only once its first chunks are
// taken, so that an unmarked program costs little memory.
void pool_init(struct pool *pool, struct shared *shared, bool expects_events);

// Calls `taken` for each chunk that a slot holds, which returns false if there is no such slot.
// When few are free, seals those that idle threads hold. Returns how many owner words were damaged.
uint32_t pool_survey(struct pool *pool, int64_t now_ns,
                     bool (*taken)(void *context, uint32_t slot, struct chunk *chunk),
                     void *context);

enum chunk_state { CHUNK_FREE, CHUNK_TAKEN, CHUNK_DAMAGED };
enum chunk_state chunk_look(struct chunk *chunk, uint32_t *slot);
// True if the thread can no longer write at `position`, where the chunk has a seal.
bool chunk_seal_holds(const struct chunk *chunk, int64_t now_ns);
// Different chunks may be released from different threads.
void chunk_release(struct chunk *chunk, struct shared *shared);
