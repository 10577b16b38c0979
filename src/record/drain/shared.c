#include "record/drain/shared.h"

#include "base/numbers.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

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

// The limit on file size counts for this memory too, though the user set it for files.
static bool resize(int descriptor, size_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    bool resized = ftruncate(descriptor, (off_t)bytes) == 0;
    setrlimit(RLIMIT_FSIZE, &limit);
    return resized;
}

bool shared_create(struct shared *shared, struct wire_settings settings, uint64_t buffer_bytes,
                   const struct tick_clock *clock, struct error *error) {
    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return error_set_errno(error, "cannot get random numbers");
    settings.password = random[0] | 1;
    settings.recording = (uint32_t)random[1] | 1;
    settings.version = WIRE_VERSION;
    settings.flags |= clock->is_system ? WIRE_SYSTEM_CLOCK : 0;
    settings.ticks_per_ms = clock_ticks_per_ms(clock);
    divide_pool(&settings, buffer_bytes);

    // Sealed, so that no program can shrink it under the others.
    size_t bytes = wire_size(&settings);
    int descriptor = memfd_create("weft", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = MAP_FAILED;
    if (descriptor >= 0 && resize(descriptor, bytes) &&
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return error_set_errno(error, "cannot make %zu MiB of shared memory (see ulimit -f and -v)",
                               bytes >> 20);
    madvise(memory, bytes, MADV_DONTDUMP);
    *shared = (struct shared){.memory = memory, .settings = settings, .descriptor = descriptor};
    shared->memory->settings = settings;
    os_lifeline_hold(&shared->memory->recorder);
    shared->lifeline = shared->memory->recorder;
    return true;
}

void shared_beat(struct shared *shared) {
    __atomic_store_n(&shared->memory->heartbeat,
                     __atomic_add_fetch(&shared->heartbeat, 1, __ATOMIC_RELAXED), __ATOMIC_RELEASE);
}

void shared_wake(uint32_t *waiting) {
    // Pairs with the waiter's fence: it sees the room that was made, or this sees its flag.
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (__atomic_load_n(waiting, __ATOMIC_RELAXED) &&
        __atomic_exchange_n(waiting, 0, __ATOMIC_SEQ_CST))
        os_wake_all(waiting);
}

bool shared_repair(struct shared *shared) {
    struct wire_memory *memory = shared->memory;
    if (memcmp(&memory->settings, &shared->settings, sizeof shared->settings) == 0 &&
        memcmp(&memory->recorder, &shared->lifeline, sizeof shared->lifeline) == 0)
        return false;
    memory->settings = shared->settings;
    memory->recorder = shared->lifeline;
    return true;
}

void shared_close(struct shared *shared) {
    __atomic_store_n(&shared->memory->closed, shared->settings.password, __ATOMIC_SEQ_CST);
}
