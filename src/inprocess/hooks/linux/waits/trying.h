// How to learn whether a thread would have to wait for a lock.
#pragma once

#include <pthread.h>
#include <threads.h>

enum lock_approach { TRY_FIRST, SEEMS_FREE, SEEMS_TAKEN };

// glibc's trylock leaves a robust mutex locked for good if that is beyond recovery. So those are
// only looked at, through fields that static initialisers have made part of glibc's ABI.
static inline enum lock_approach pthread_mutex_approach(const pthread_mutex_t *mutex) {
    enum { ROBUST_KIND = 16 };
    if (__builtin_expect(!(__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & ROBUST_KIND),
                         1))
        return TRY_FIRST;
    return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) ? SEEMS_TAKEN : SEEMS_FREE;
}

static inline enum lock_approach pthread_rwlock_approach(const pthread_rwlock_t *rwlock) {
    (void)rwlock;
    return TRY_FIRST;
}

static inline enum lock_approach mtx_approach(const mtx_t *mutex) {
    (void)mutex;
    return TRY_FIRST;
}
