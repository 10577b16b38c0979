// The memory that a recording's programs share with the recorder.
//
// Glossary
//   image       one program in one process: fork and exec each start a new one
//   slot        what one thread has to itself, from its first event until it is gone
//   chunk       a run of words that one thread fills; each slot has two, and the pool has more
//   lease       one thread's use of a chunk, numbered by that thread
//   generation  how often the recorder has made a chunk blank
//   site        a name and a place in the source; its id is its index in `sites`
//
// The program can overwrite any of this. Both sides keep their own copy of the settings, and
// neither uses what it reads here as an index before checking it.
#pragma once

#include "os/os.h"
#include "wire/calls.h"
#include "wire/words.h"

#include <stdalign.h>
#include <stddef.h>

enum {
    WIRE_VERSION = 1,
    WIRE_SLOTS = 32768,
    WIRE_MAX_POOL_CHUNKS = 2048,
    WIRE_OWN_CHUNK = WIRE_MAX_POOL_CHUNKS, // and the next: how a slot numbers its own two
    WIRE_NO_CHUNK = 0xffff,
    WIRE_OWN_CHUNK_WORDS = 112,
    WIRE_SITE_WORDS = 1 << WIRE_SITE_BITS,
    WIRE_SITE_TABLE_SIZE = 1 << 18,
    WIRE_MAX_SITE_TEXT = 4096,
    WIRE_GAP_TIMES = 5,
};

enum wire_flag {
    WIRE_DROP_WHEN_FULL = 1,
    WIRE_SYSTEM_CLOCK = 2,        // ticks are nanoseconds of os_clock_ns(), not arch_ticks()
    WIRE_ALL_STACKS = 4,          // every zone and message takes its stack
    WIRE_RECORDS_HEAP = 8,        // for hooks that are all in one library
    WIRE_NO_CHILDREN = 16,        // a forked child leaves the recording
    WIRE_NAMES_ROUTINES = 32,     // of new threads, which may end before the kernel samples them
    WIRE_NO_SCRIPTS = 64,         // interpreters are not looked for
    WIRE_SAMPLES_KERNEL = 128,    // the recorder has samples of the time in the kernel
    WIRE_KERNEL_HAS_STACKS = 256, // of waits, which lack only the frames of scripts
    WIRE_RECORDS_WAITS = 512,
    WIRE_RECORDS_LOCKS = 1024,
    WIRE_TIMERS_INTERRUPT = 2048, // one that expires in a system call can make that fail with EINTR
};

// The pool is `small_count` small chunks and then the large ones.
struct wire_settings {
    uint64_t password;  // the invitation's: it shows that this is the recorder's memory
    uint32_t version;   // a later version may add to this layout, and change nothing
    uint32_t recording; // never 0; tells one recording's site ids from another's
    uint32_t flags;     // enum wire_flag
    uint32_t ticks_per_ms;
    uint32_t small_words, small_count, large_words, large_count;
    uint64_t heap_sample_bytes; // 0 records every block
    uint64_t timer_period_ns;   // of samples that the program takes of itself, or 0
    uint32_t unused_slots;      // at their end, which the recorder has not mapped
    uint32_t script_period_ns;  // of the recorder's samples, which lack script frames, or 0
    uint32_t reserved[16];
};

// In a chunk's owner word, `index` is the slot plus 1, or 0 while the chunk is free; generation 0
// is not ready for use. In a slot's `current` word, `index` is the chunk.
union wire_lease {
    struct {
        uint64_t index : 16, number : 20, generation : 28;
    };
    uint64_t word;
};

enum wire_image_flag {
    WIRE_IMAGE_FORKED = 1,
    WIRE_IMAGE_RAW_CLONE = 2,     // libc did not see the fork, so liveness locks may not work
    WIRE_IMAGE_OWN_NAMESPACE = 4, // its pids and tids are not the recorder's
    WIRE_IMAGE_HOOKED = 8,        // it reports thread names and children
    WIRE_IMAGE_ATTACHED = 16,     // it ran before the recording, and may have zones open from then
    WIRE_IMAGE_ONLY_HOOKS = 32,   // it has no zones, and shares its threads with a linked runtime
};

struct wire_image {
    uint64_t start_ticks;
    uint32_t number, parent_number; // the parent's only if forked
    uint32_t pid, parent_pid;       // as the image sees them
    uint32_t outer_pid;             // as the recorder does, or 0 if unknown
    uint32_t flags;                 // enum wire_image_flag
};

struct wire_identity {
    struct wire_image image;
    uint64_t start_ticks;
    uint64_t tid;
};

// What a slot's `waiting` word holds while its thread pauses for the recorder, as after a
// WIRE_EXIT. Either side may end the pause.
enum { WIRE_PAUSE_IS_HEARD = 2, WIRE_PAUSE_IS_OVER };

struct wire_slot {
    struct os_liveness_lock liveness_lock;
    uint64_t current;   // union wire_lease
    uint64_t signature; // of the identity, stored last; 0 until then
    uint64_t owners[2]; // union wire_lease
    uint64_t gap;       // union wire_gap
    uint64_t gap_end_ticks[WIRE_GAP_TIMES];
    uint64_t vain_wait_ticks, vain_wait_end_ticks; // the sum of such waits; the end of the last
    struct wire_identity identity;
    uint32_t dropped[WIRE_DROP_GROUP]; // they wrap
    uint32_t waiting; // 1 while the thread wants to be woken when it has room again
    uint64_t own_chunks[2][WIRE_OWN_CHUNK_WORDS];
};

// Above the colour of a site that the recorder has to name.
enum wire_site_flag {
    WIRE_SITE_OF_FUNCTION = 1 << 24, // its name is the function's frame, in hexadecimal
    WIRE_SITE_OF_CALL = 1 << 25,     // its name is a symbol, and its function a signature
};

// Followed by the name, the file and the function, each with its NUL.
struct wire_site {
    uint32_t checksum; // of all after it
    uint32_t bytes;    // with this header
    uint32_t line, color;
};

enum wire_doorbell { WIRE_QUIET, WIRE_RECORDER_ASLEEP, WIRE_RUNG };

struct wire_memory {
    struct wire_settings settings;
    struct os_liveness_lock recorder;
    uint64_t closed; // the password, once the recording is over

    alignas(64) uint32_t heartbeat;
    uint32_t given_up_at;  // the complement of a heartbeat that a writer has waited on in vain
    uint32_t doorbell;     // enum wire_doorbell
    uint32_t waiting;      // 1 while threads want to be woken when a slot is free
    uint32_t out_of_slots; // 1 while waiting for a slot would not help

    alignas(64) uint32_t images;             // how many are given out
    uint32_t later_dropped[WIRE_DROP_GROUP]; // the second group of kinds, by all threads
    uint32_t site_words;                     // how many are given out
    uint32_t dropped[WIRE_DROP_GROUP];       // by threads that have no slot

    alignas(64) uint64_t taken_slots[WIRE_SLOTS / 64];
    uint64_t owners[WIRE_MAX_POOL_CHUNKS];
    uint32_t site_table[WIRE_SITE_TABLE_SIZE]; // ids by checksum, so that processes share sites
    struct wire_calls calls;
    alignas(4096) uint64_t sites[WIRE_SITE_WORDS];
    struct wire_slot slots[WIRE_SLOTS];
    uint64_t pool[];
};

_Static_assert(sizeof(struct wire_slot) == 2048, "slots do not straddle pages");
_Static_assert(offsetof(struct wire_memory, site_words) % 64 == 0, "programs carry this layout");
_Static_assert(sizeof(struct wire_settings) == 128, "new settings take reserved room");

struct wire_chunk {
    uint32_t first, words; // `first` counts words from the start of the memory
    uint64_t *owner;
};

static inline uint32_t wire_slot_count(const struct wire_settings *settings) {
    return settings->unused_slots < WIRE_SLOTS ? WIRE_SLOTS - settings->unused_slots : 0;
}

// What slots and pool may take of a limit on address space, so that the room stays the program's.
static inline uint32_t wire_slots_within(uint64_t limit) {
    enum { SHARE = 64, FEWEST = 1024 };
    uint64_t count = limit / SHARE / sizeof(struct wire_slot) / 64 * 64;
    return count < FEWEST ? FEWEST : count < WIRE_SLOTS ? (uint32_t)count : WIRE_SLOTS;
}

static inline uint64_t wire_pool_bytes_within(uint64_t limit) {
    return limit / 32;
}

static inline uint32_t wire_pool_chunks(const struct wire_settings *settings) {
    return settings->small_count + settings->large_count;
}

static inline size_t wire_size(const struct wire_settings *settings) {
    return sizeof(struct wire_memory) +
           sizeof(uint64_t) * ((size_t)settings->small_words * settings->small_count +
                               (size_t)settings->large_words * settings->large_count);
}

static inline uint64_t *wire_word(struct wire_memory *memory, uint32_t index) {
    return (uint64_t *)memory + index;
}

// Has no `owner` if there is no such chunk.
static inline struct wire_chunk wire_chunk(struct wire_memory *memory,
                                           const struct wire_settings *settings, uint32_t slot,
                                           uint32_t chunk) {
    uint32_t own = chunk - WIRE_OWN_CHUNK, pool = offsetof(struct wire_memory, pool) / 8;
    if (own < 2)
        return (struct wire_chunk){memory->slots[slot].own_chunks[own] - wire_word(memory, 0),
                                   WIRE_OWN_CHUNK_WORDS, &memory->slots[slot].owners[own]};
    if (chunk < settings->small_count)
        return (struct wire_chunk){pool + chunk * settings->small_words, settings->small_words,
                                   &memory->owners[chunk]};
    if (chunk < wire_pool_chunks(settings))
        return (struct wire_chunk){pool + settings->small_count * settings->small_words +
                                       (chunk - settings->small_count) * settings->large_words,
                                   settings->large_words, &memory->owners[chunk]};
    return (struct wire_chunk){0};
}

// Makes a chunk blank and then free. Nobody may hold a lease on it.
static inline void wire_reset_chunk(struct wire_memory *memory, struct wire_chunk chunk,
                                    uint32_t generation) {
    uint64_t *words = wire_word(memory, chunk.first), blank = wire_blank(generation, chunk.first);
    for (uint32_t i = 0; i < chunk.words; i++, blank += WIRE_BLANK_STEP)
        words[i] = blank;
    words[chunk.words - 1] = wire_seal(generation);
    // Release: whoever takes the chunk sees the blanks.
    __atomic_store_n(chunk.owner, (union wire_lease){.generation = generation}.word,
                     __ATOMIC_RELEASE);
}

#define WIRE_CHECKSUM_START UINT32_C(2166136261)

// FNV-1a.
static inline uint32_t wire_checksum(uint32_t sum, const void *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        sum = (sum ^ ((const uint8_t *)bytes)[i]) * UINT32_C(16777619);
    return sum;
}

static inline uint64_t wire_signature(const struct wire_identity *identity) {
    return UINT64_C(1) << 32 | wire_checksum(WIRE_CHECKSUM_START, identity, sizeof *identity);
}

static inline void wire_ring_doorbell(struct wire_memory *memory) {
    if (__atomic_load_n(&memory->doorbell, __ATOMIC_SEQ_CST) != WIRE_RUNG &&
        __atomic_exchange_n(&memory->doorbell, WIRE_RUNG, __ATOMIC_SEQ_CST) == WIRE_RECORDER_ASLEEP)
        os_wake_all(&memory->doorbell);
}
