// What is noted of locks, for pthread's and for a program's own alike.
//
// Taking a lock stores its owner and a return address, and nothing is recorded unless a thread has
// to wait. A waiter records its stack, and so does whoever releases the lock while anyone waits.
// Locks share notes by their hash, so nothing here is trusted: at worst a release is recorded that
// nobody waited for, or the place at which a lock was taken is unknown.
#pragma once

#include "runtime/rendezvous.h"

#include <stdalign.h>

enum { LOCK_NOTE_BITS = 12 };

struct lock_note {
    alignas(64) const volatile void *lock; // the last one that was taken, until it is released
    const void *taken_at;
    uint32_t owner;
    uint32_t waiters;
};

struct lock_notes {
    struct lock_note all[1 << LOCK_NOTE_BITS];
};

static inline struct lock_note *lock_note_of(struct lock_notes *notes, const volatile void *lock) {
    return &notes->all[(uintptr_t)lock * UINT64_C(0x9e3779b97f4a7c15) >> (64 - LOCK_NOTE_BITS)];
}

static inline void lock_note_taken(struct lock_note *note, const volatile void *lock, uint32_t tid,
                                   const void *return_address) {
    __atomic_store_n(&note->lock, lock, __ATOMIC_RELAXED);
    __atomic_store_n(&note->taken_at, return_address, __ATOMIC_RELAXED);
    __atomic_store_n(&note->owner, tid, __ATOMIC_RELAXED);
}

static inline bool lock_note_has_waiters(const struct lock_note *note) {
    return __builtin_expect(__atomic_load_n(&note->waiters, __ATOMIC_RELAXED) != 0, 0);
}

static inline void lock_note_released(struct lock_note *note) {
    __atomic_store_n(&note->lock, NULL, __ATOMIC_RELAXED);
}

static inline void lock_notes_forget_owners(struct lock_notes *notes) {
    for (struct lock_note *note = notes->all; note < notes->all + (1 << LOCK_NOTE_BITS); note++)
        if (__atomic_load_n(&note->lock, __ATOMIC_RELAXED))
            lock_note_released(note);
}

// The record of a wait or a release. Only the latter passes `holder`, which is its own thread.
static inline struct event lock_note_event(const struct lock_note *note, enum wire_kind kind,
                                           const volatile void *lock, uint32_t holder) {
    uint32_t owner = __atomic_load_n(&note->owner, __ATOMIC_RELAXED);
    uintptr_t call = (uintptr_t)__atomic_load_n(&note->taken_at, __ATOMIC_RELAXED) - 1;
    bool is_known =
        __atomic_load_n(&note->lock, __ATOMIC_RELAXED) == lock && (!holder || holder == owner);
    return (struct event){.kind = kind,
                          .values = {is_known ? call : 0, (uintptr_t)lock, is_known ? owner : 0}};
}

// Record the event that this returns, and likewise the next one's.
static inline struct event lock_note_wait(struct lock_note *note, const volatile void *lock) {
    __atomic_fetch_add(&note->waiters, 1, __ATOMIC_SEQ_CST);
    return lock_note_event(note, WIRE_LOCK_WAIT, lock, 0);
}

static inline struct event lock_note_wait_end(struct lock_note *note, bool is_taken) {
    __atomic_fetch_sub(&note->waiters, 1, __ATOMIC_RELAXED);
    return (struct event){.kind = WIRE_LOCK_WAIT_END, .values = {is_taken}};
}
