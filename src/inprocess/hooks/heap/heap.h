// The heap hooks stand in front of whichever allocator the program uses, and record what it does.
//
// A free is stamped before the real call and an allocation after it, so an address is never seen
// handed out again before it is seen freed.
#pragma once

#include "hooks/services.h"

#pragma GCC visibility push(hidden)

// Of one thread: `heap_thread`.
struct heap_state {
    // How many bytes may go unrecorded: 0 unless sampling. From INSIDE up the thread is in the
    // allocator, whose calls of its own functions do not count.
    uint64_t bytes_left;
    uint64_t recorded; // allocations
    uint64_t random;
};

#define INSIDE (UINT64_C(1) << 63)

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
// For another recording, while no thread records.
void sampling_start_anew(void);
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

static inline void keep_order_with_other_threads(void) {
    if (may_have_other_threads())
        arch_wait_for_loads();
}

// blocks.c
void heap_record(const struct event *event);
void heap_note_allocation(uint64_t bytes_left, void *block, size_t size);

static inline void heap_keep(void *block) {
    heap_thread.recorded++;
    if (!records_every_block)
        sampling_watch(block);
}

static inline bool heap_free_matters(void *block) {
    return block && heap_thread.bytes_left < INSIDE &&
           (records_every_block || sampling_unwatch(block));
}

static inline void heap_note_free(void *block) {
    if (!heap_free_matters(block))
        return;
    keep_order_with_other_threads();
    weft_hook_record_block(WIRE_FREE, (uintptr_t)block, 0, NULL);
}

// Takes the place of heap_leave() after an allocation.
static inline void *heap_allocated(uint64_t bytes_left, void *block, size_t size) {
    if (LIKELY(size < bytes_left))
        heap_thread.bytes_left = bytes_left - size;
    else
        heap_note_allocation(bytes_left, block, size);
    return block;
}

// For a function such as C++'s new, around which the thread is not marked as inside: an exception
// may end the call, and a new-handler is the program's own code. If the function has called malloc,
// that has already done the counting.
static inline bool heap_is_uncounted(const struct heap_state *before, const void *block) {
    return block && heap_thread.bytes_left == before->bytes_left &&
           heap_thread.recorded == before->recorded;
}

// Takes the place of heap_enter() before a block whose free matters is reallocated. Another thread
// may be given the old address before that is over, so its end is announced first.
static inline uint64_t heap_enter_to_move(void *old) {
    keep_order_with_other_threads();
    weft_hook_record_block(WIRE_REALLOC_BEGIN, (uintptr_t)old, 0, NULL);
    return heap_enter();
}

// And this takes that of heap_leave(). After a failure the old block lives on.
static inline void heap_moved(uint64_t bytes_left, void *old, void *block, size_t size,
                              bool has_failed) {
    heap_leave(bytes_left - size);
    bool is_kept = size >= bytes_left && sampling_takes(bytes_left, size) && block;
    if (is_kept || has_failed)
        heap_keep(is_kept ? block : old);
    struct arch_registers here = arch_registers_here();
    keep_order_with_other_threads();
    weft_hook_record_move((uintptr_t)old, is_kept ? (uintptr_t)block : 0,
                          is_kept ? size : has_failed, &here);
}

#pragma GCC visibility pop
