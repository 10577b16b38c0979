// Waiting for the recorder to make room: `while (!try_to_take() && waiting_pause(...))`.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct recording;

struct waiting {
    uint32_t *flag;        // the shared word that asks to be woken; the rest starts as zero
    uint64_t ticks;        // waited so far
    uint64_t silent_ticks; // of those, since the recorder's last heartbeat
    uint32_t heartbeat;
    bool announced;
};

// False means drop: the user chose that, or the recorder is gone or has long been silent.
bool waiting_pause(struct recording *recording, struct waiting *waiting);
