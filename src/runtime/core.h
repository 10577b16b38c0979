// The core: this process's part in a recording.
//
// Any of its code may be interrupted by a signal handler that records too, and that handler may
// never return. So nothing here sets a busy flag: each step is one swap that either happens or
// finds that a handler got there first, and then starts over.
#pragma once

#include "runtime/rendezvous.h"
#include "wire/layout.h"

// A thread's private state.
struct writer {
    struct fast_writer fast;
    uint32_t slot_index;
    struct wire_slot *slot;     // NULL in a forked child
    uint32_t leases, texts;     // serial numbers
    uint64_t lease_ticks;       // when it took its chunk
    uint32_t full_at;           // the heartbeat at which it last looked for a chunk
    struct stack_memory *stack; // mapped at first use, and kept for the slot's next thread
};

// Fixed once the process has joined.
struct recording {
    struct wire_memory *memory;
    struct wire_settings settings;
    void (*mark_gpu_zone)(const struct event *event); // NULL unless the GL hooks time the GPU
};

extern __attribute__((visibility("hidden"))) struct recording recording;
extern __attribute__((visibility("hidden"))) struct rendezvous OS_MARKED_OBJECT;

// linked.c or preloaded.c defines these.
extern const bool core_is_preloaded;
struct writer **core_thread_writer(void);

bool core_start(void);
bool core_record(const struct event *event);

// The calling thread's writer. NULL if there is no slot for it.
struct writer *core_writer(void);
// Once true, it stays so.
bool core_recorder_is_gone(void);

static inline uint64_t core_ticks(void) {
    return recording.settings.flags & WIRE_SYSTEM_CLOCK ? os_clock_ns() : arch_ticks();
}
