#include "record/drain/shared.h"

#include "base/numbers.h"
#include "os/host.h"

#include <string.h>

enum { LARGE_CHUNK_BYTES = 64 << 10, SMALLEST_CHUNK_BYTES = 1 << 10, SMALL_CHUNKS_PER_LARGE = 8 };

// Three quarters are large chunks. Chunks shrink in a small pool, so that it still has many, and
// grow in a large one, so that it has not too many.
static void divide_pool(struct wire_settings *settings, uint64_t bytes) {
    uint64_t large = max_u64(min_u64(LARGE_CHUNK_BYTES, bytes / 32), bytes / 512) / 512 * 512;
    large = max_u64(large, SMALLEST_CHUNK_BYTES);
    uint64_t small = max_u64(large / SMALL_CHUNKS_PER_LARGE, SMALLEST_CHUNK_BYTES);
    settings->large_words = (uint32_t)(large / sizeof(uint64_t));
    settings->small_words = (uint32_t)(small / sizeof(uint64_t));
    settings->large_count = (uint32_t)(bytes / 4 * 3 / large);
    settings->small_count = (uint32_t)((bytes - settings->large_count * large) / small);
}

bool shared_create(struct shared *shared, struct wire_settings settings, uint64_t buffer_bytes,
                   const struct tick_clock *clock, struct error *error) {
    uint64_t random[2];
    if (!host_random(random, sizeof random))
        return error_set_errno(error, "cannot get random numbers");
    settings.password = random[0] | 1;
    settings.recording = (uint32_t)random[1] | 1;
    settings.version = WIRE_VERSION;
    settings.flags |= clock->is_system ? WIRE_SYSTEM_CLOCK : 0;
    settings.ticks_per_ms = clock_ticks_per_ms(clock);
    uint64_t limit = os_address_space_limit();
    settings.unused_slots = WIRE_SLOTS - wire_slots_within(limit);
    divide_pool(&settings, min_u64(buffer_bytes, wire_pool_bytes_within(limit)));

    *shared = (struct shared){.settings = settings};
    if (!shared_map(shared, error))
        return false;
    shared->memory->settings = settings;
    os_liveness_lock_hold(&shared->memory->recorder);
    shared->liveness_lock = shared->memory->recorder;
    return true;
}

void shared_beat(struct shared *shared) {
    // Release: a writer that sees the new beat also sees the chunks that were freed before it.
    __atomic_store_n(&shared->memory->heartbeat,
                     __atomic_add_fetch(&shared->heartbeat, 1, __ATOMIC_RELAXED), __ATOMIC_RELEASE);
}

void shared_wake(uint32_t *waiting) {
    // Pairs with the waiter's fence: it sees the room that was made, or this sees its flag.
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (__atomic_load_n(waiting, __ATOMIC_RELAXED) == 1 &&
        __atomic_compare_exchange_n(waiting, &(uint32_t){1}, 0, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_RELAXED))
        os_wake_all(waiting);
}

bool shared_repair(struct shared *shared) {
    struct wire_memory *memory = shared->memory;
    if (memcmp(&memory->settings, &shared->settings, sizeof shared->settings) == 0 &&
        memcmp(&memory->recorder, &shared->liveness_lock, sizeof shared->liveness_lock) == 0)
        return false;
    memory->settings = shared->settings;
    memory->recorder = shared->liveness_lock;
    return true;
}

void shared_close(struct shared *shared) {
    // A writer sees it when it next needs a chunk. It is the password, which no stray store hits.
    __atomic_store_n(&shared->memory->closed, shared->settings.password, __ATOMIC_SEQ_CST);
}
