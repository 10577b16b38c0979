// The heap hooks stand in front of whichever allocator the program uses, and record what it does.
//
// A free is stamped before the real call and an allocation after it, so an address is never seen
// handed out again before it is seen freed.
#pragma once

#include "hooks/services.h"

#pragma GCC visibility push(hidden)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

struct allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
};

// allocator.c. At first these lead to stand-ins, which look the real ones up.
extern struct allocator allocator;
extern bool allocator_is_shadowed; // by the executable's, whose frees would go unseen
void allocator_start(void);
bool allocator_holds_code(const void *address);

// operators.c: for allocator_start().
void operators_start(void);

struct heap_thread {
    // How many bytes may go unrecorded: 0 unless sampling. From INSIDE up the thread is in the
    // allocator, whose calls of its own functions do not count.
    uint64_t bytes_left;
    uint64_t recorded; // allocations
    uint64_t random;
};

#define INSIDE (UINT64_C(1) << 63)

extern __thread __attribute__((tls_model("initial-exec"))) struct heap_thread heap_thread;

// Returns what heap_leave() needs.
static inline uint64_t heap_enter(void) {
    uint64_t bytes_left = heap_thread.bytes_left;
    heap_thread.bytes_left = UINT64_MAX;
    return bytes_left;
}

static inline void heap_leave(uint64_t bytes_left) {
    heap_thread.bytes_left = bytes_left;
}

// sampling.c
enum { FILTER_SIZE = 1 << 16 };
extern bool records_every_block;
extern uint8_t watch_filter[FILTER_SIZE]; // not 0 where a block's free may matter
// For an allocation that has used up `bytes_left`: whether to record it. Sets the thread's anew.
bool sampling_takes(uint64_t bytes_left, size_t size);
void sampling_watch(const void *block);
// True if the block's free is to be recorded.
bool sampling_unwatch(const void *block);

static inline size_t filter_index(const void *block) {
    return ((uintptr_t)block >> 4 ^ (uintptr_t)block >> 20) % FILTER_SIZE;
}

static inline bool may_be_watched(const void *block) {
    return records_every_block ||
           __atomic_load_n(&watch_filter[filter_index(block)], __ATOMIC_RELAXED);
}

// malloc.c
void heap_record(const struct event *event);
void heap_note_allocation(uint64_t bytes_left, void *block, size_t size);
void heap_note_free(void *block);

// Takes the place of heap_leave() after an allocation.
static inline void *heap_allocated(uint64_t bytes_left, void *block, size_t size) {
    if (LIKELY(size < bytes_left))
        heap_thread.bytes_left = bytes_left - size;
    else
        heap_note_allocation(bytes_left, block, size);
    return block;
}

#pragma GCC visibility pop
