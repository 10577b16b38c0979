#include "runtime/waiting.h"

#include "runtime/core.h"

enum { PAUSE_MS = 100, PATIENCE_MS = 5000 };

static void sleep_once(struct recording *recording, struct waiting *waiting, uint32_t heartbeat) {
    uint64_t ticks_per_ms = recording->settings.ticks_per_ms, start = core_ticks();
    os_wait_while(waiting->flag, 1, PAUSE_MS * 1000);
    int64_t elapsed = (int64_t)(core_ticks() - start);
    uint64_t slept = elapsed > 0 ? (uint64_t)elapsed : 1;
    waiting->ticks += slept;
    if (heartbeat != waiting->heartbeat)
        waiting->silent_ticks = 0;
    waiting->heartbeat = heartbeat;
    // A far longer sleep means that this process was stopped too, as by Ctrl-Z.
    waiting->silent_ticks += slept < 2 * PAUSE_MS * ticks_per_ms ? slept : PAUSE_MS * ticks_per_ms;
    if (waiting->silent_ticks >= PATIENCE_MS * ticks_per_ms)
        __atomic_store_n(&recording->memory->given_up_at, ~heartbeat, __ATOMIC_RELAXED);
}

bool waiting_pause(struct recording *recording, struct waiting *waiting) {
    struct wire_memory *memory = recording->memory;
    if (core_recorder_is_gone(recording))
        return false;
    wire_ring_doorbell(memory);
    uint32_t heartbeat = __atomic_load_n(&memory->heartbeat, __ATOMIC_RELAXED);
    if (recording->settings.flags & WIRE_DROP_WHEN_FULL ||
        ~heartbeat == __atomic_load_n(&memory->given_up_at, __ATOMIC_RELAXED))
        return false;
    if (waiting->announced)
        sleep_once(recording, waiting, heartbeat);
    // The caller looks once more after this, so it sees the room or the recorder sees the wish.
    __atomic_store_n(waiting->flag, 1, __ATOMIC_SEQ_CST);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    waiting->announced = true;
    return true;
}
