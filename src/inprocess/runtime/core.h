// The core: this process's part in a recording.
//
// Any of its code may be interrupted by a signal handler that records too, and that handler may
// never return. So nothing here sets a busy flag: each step is one swap that either happens or
// finds that a handler got there first, and then starts over.
#pragma once

#include "os/invariant.h"
#include "runtime/rendezvous.h"
#include "runtime/thread_writer.h"
#include "wire/layout.h"

// A thread's private state, which only it and its signal handlers use. It lies in the recording's
// private memory, and passes to the next thread that takes the same slot.
struct writer {
    struct fast_writer fast;
    uint32_t slot_index;
    struct recording *recording; // NULL in a forked child
    struct wire_slot *slot;      // likewise
    uint32_t leases, texts;      // serial numbers
    uint64_t lease_ticks;        // when it took its chunk
    uint32_t full_at;            // the heartbeat at which it last looked for a chunk
    struct stack_memory *stack;  // mapped at first use, and kept for the slot's next thread
};

// A process may be in one after another. A thread moves on with its next event, and so may still
// be using one that is over: code that has a writer uses the writer's.
struct recording {
    struct wire_memory *memory;
    size_t bytes;                                     // 0 once parts of it are unmapped
    uint32_t slot_count;                              // those that this process has mapped
    struct wire_settings settings;                    // with as much of the pool as it has mapped
    void (*mark_gpu_zone)(const struct event *event); // NULL unless the GL hooks time the GPU
    struct private_memory *private;
    struct wire_image image; // in a forked child, the parent's until it has its own
    uint32_t least_site_words;
    bool is_over;
    struct recording *earlier; // of those that were attached
};

extern __attribute__((visibility("hidden"))) struct recording launch_recording, *current_recording;
extern __attribute__((visibility("hidden"))) bool core_reads_system_clock;
extern __attribute__((visibility("hidden"))) struct rendezvous OS_MARKED_OBJECT;

// linked.c, preloaded.c or attached.c defines it.
enum core_origin { CORE_WAS_LINKED, CORE_WAS_PRELOADED, CORE_WAS_ATTACHED };
extern const enum core_origin core_origin;

bool core_start(void);
bool core_record(const struct event *event);
// False while a recording is being joined, or is about to be.
bool core_is_settled(void);
// In a forked child, which lacks the thread that may have been joining one.
void core_after_fork(void);

// The latest that was joined, or NULL.
static inline struct recording *core_recording(void) {
    // Acquire: pairs with make_current(), so all of the recording is set up.
    return __atomic_load_n(&current_recording, __ATOMIC_ACQUIRE);
}

// For after a site's id went into a cache that the start of a recording empties. With the
// fence, either this sees the new recording, or the thread that began it sees the id and drops it.
static inline bool core_has_left(const struct recording *recording) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return core_recording() != recording;
}

// Once true, it stays so.
bool core_recorder_is_gone(struct recording *recording);

static inline uint64_t core_ticks(void) {
    return core_reads_system_clock ? os_clock_ns() : arch_ticks();
}
