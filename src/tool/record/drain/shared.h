// The recorder's end of the shared memory.
#pragma once

#include "base/error.h"
#include "record/drain/clock.h"
#include "wire/layout.h"

struct shared {
    struct wire_memory *memory;
    struct wire_settings settings;         // the true ones
    struct os_liveness_lock liveness_lock; // as it should look
    intptr_t handle; // what leads a program to it: a descriptor, or a number in its name
    uint32_t heartbeat;
};

// `settings` has the user's choices; the rest is filled in. The calling thread's life stands for
// the recorder's from here on, so the memory is never unmapped.
bool shared_create(struct shared *shared, struct wire_settings settings, uint64_t buffer_bytes,
                   const struct tick_clock *clock, struct error *error);
// Shows that the recorder is alive, and that there may be room. Safe from any thread.
void shared_beat(struct shared *shared);
// Wakes whoever has set that `waiting` flag. A thread that waits for a chunk holds its own two, so
// it needs waking only when its own stream is read; waking all would starve the recorder.
void shared_wake(uint32_t *waiting);
// Restores what the program has overwritten of the header. True if there was anything.
bool shared_repair(struct shared *shared);
// Writers that are still running switch themselves off.
void shared_close(struct shared *shared);

// Each system's folder provides these. The first sets `memory` and `handle` by the settings.
bool shared_map(struct shared *shared, struct error *error);
// Cuts the liveness locks of threads that are gone. Only for the thread that frees slots.
void shared_mark_liveness_locks(struct shared *shared);
