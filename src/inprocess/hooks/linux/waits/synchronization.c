// libc's locks, condition variables, barriers and semaphores. A wake is recorded only while
// somebody may be waiting.
#include "hooks/linux/waits/blocking.h"
#include "hooks/linux/waits/trying.h"

#include <semaphore.h>

enum { WAITER_BITS = 10 };

// Objects share these by their hash, and a cancelled wait stays counted. Both only add wakes.
static uint32_t waiter_counts[1 << WAITER_BITS];

static uint32_t *waiters_of(word object) {
    return &waiter_counts[object * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WAITER_BITS)];
}

static bool has_waiters(word object) {
    return __atomic_load_n(waiters_of(object), __ATOMIC_RELAXED);
}

static struct subject memory_subject(enum wire_subject_kind kind, word address, bool is_shared) {
    return (struct subject){{.id = address, .kind = kind, .is_shared = is_shared}, 0};
}

// A mtx_t is one of these too.
static struct subject mutex_subject(word address) {
    enum { SHARED_KIND = 128 };
    const pthread_mutex_t *mutex = (const void *)address;
    return memory_subject(WIRE_ON_MUTEX, address,
                          __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & SHARED_KIND);
}

// A waiter sets the futex word to 2, or its highest bit if the word holds the owner.
static inline void release_mutex(word address) {
    int state = __atomic_load_n(&((pthread_mutex_t *)address)->__data.__lock, __ATOMIC_RELAXED);
    if (__builtin_expect(state == 2 || state < 0, 0))
        wake(mutex_subject(address).is, WIRE_RELEASES);
}

static struct subject rwlock_subject(word address) {
    return memory_subject(WIRE_ON_MUTEX, address, ((pthread_rwlock_t *)address)->__data.__shared);
}

static void release_rwlock(word address) {
    union wire_subject subject = rwlock_subject(address).is;
    if (subject.is_shared || has_waiters(address))
        wake(subject, WIRE_RELEASES);
}

INLINED word await_mutex(struct call call, struct timeout timeout) {
    return call_blocking(call, mutex_subject(call.a), timeout);
}

static word await_rwlock(struct call call, struct timeout timeout) {
    __atomic_fetch_add(waiters_of(call.a), 1, __ATOMIC_SEQ_CST);
    word result = call_blocking(call, rwlock_subject(call.a), timeout);
    __atomic_fetch_sub(waiters_of(call.a), 1, __ATOMIC_RELAXED);
    return result;
}

// Most locks are free, and those need no record.
// NOLINTBEGIN(bugprone-macro-parentheses): these take names
#define LOCK(family, kind, busy, await)                                                            \
    DECLARE_NEXT(family##_try##kind)                                                               \
    INLINED word take_##family##_##kind(struct call call) {                                        \
        int tried = family##_approach((void *)call.a) == TRY_FIRST                                 \
                        ? next_##family##_try##kind()((void *)call.a)                              \
                        : busy;                                                                    \
        return LIKELY(tried != busy) ? (word)tried : await(call, UNTIMED);                         \
    }                                                                                              \
    WRAP(family##_##kind, take_##family##_##kind(call))
// NOLINTEND(bugprone-macro-parentheses)
#define UNTIL(argument) TIMEOUT(AT_TIMESPEC, argument, RETURNS_ETIMEDOUT)
#define UNTIL_IN_C11(argument) TIMEOUT(AT_TIMESPEC, argument, RETURNS_THRD_TIMEDOUT)

LOCK(pthread_mutex, lock, EBUSY, await_mutex)
LOCK(mtx, lock, thrd_busy, await_mutex)
LOCK(pthread_rwlock, rdlock, EBUSY, await_rwlock)
LOCK(pthread_rwlock, wrlock, EBUSY, await_rwlock)
WRAP(pthread_mutex_timedlock, await_mutex(call, UNTIL(b)))
WRAP(pthread_mutex_clocklock, await_mutex(call, UNTIL(c)))
WRAP(mtx_timedlock, await_mutex(call, UNTIL_IN_C11(b)))
WRAP(pthread_rwlock_timedrdlock, await_rwlock(call, UNTIL(b)))
WRAP(pthread_rwlock_timedwrlock, await_rwlock(call, UNTIL(b)))
WRAP(pthread_rwlock_clockrdlock, await_rwlock(call, UNTIL(c)))
WRAP(pthread_rwlock_clockwrlock, await_rwlock(call, UNTIL(c)))
WRAP(pthread_mutex_unlock, release_mutex(a), call_run(call))
WRAP(mtx_unlock, release_mutex(a), call_run(call))
WRAP(pthread_rwlock_unlock, release_rwlock(a), call_run(call))

// The wait releases the mutex inside libc, and may have to wait for it again.
static word await_condition(struct call call, struct timeout timeout) {
    struct subject mutex = mutex_subject(call.b);
    __atomic_fetch_add(waiters_of(call.a), 1, __ATOMIC_SEQ_CST);
    release_mutex(call.b);
    blocking_begin((void *)call.function, subject_of(WIRE_ON_CONDITION, call.a));
    word result = call_run(call);
    blocking_end(timeout_after_call(timeout, 0, (int)result), 0, mutex);
    __atomic_fetch_sub(waiters_of(call.a), 1, __ATOMIC_RELAXED);
    return result;
}

static word signal_condition(struct call call) {
    if (has_waiters(call.a))
        wake(wire_subject_of(WIRE_ON_CONDITION, call.a), WIRE_WAKES);
    return call_run(call);
}

WRAP_BOTH_FORMS(pthread_cond_wait, await_condition(call, UNTIMED))
WRAP_BOTH_FORMS(pthread_cond_timedwait, await_condition(call, UNTIL(c)))
WRAP(pthread_cond_clockwait, await_condition(call, UNTIL(d)))
WRAP(cnd_wait, await_condition(call, UNTIMED))
WRAP(cnd_timedwait, await_condition(call, UNTIL_IN_C11(c)))
WRAP_BOTH_FORMS(pthread_cond_signal, signal_condition(call))
WRAP_BOTH_FORMS(pthread_cond_broadcast, signal_condition(call))
WRAP(cnd_signal, signal_condition(call))
WRAP(cnd_broadcast, signal_condition(call))

// glibc's serial thread is the one that came last.
static word await_barrier(struct call call) {
    union wire_subject barrier = wire_subject_of(WIRE_ON_BARRIER, call.a);
    blocking_begin((void *)call.function,
                   (struct subject){wire_subject_for(barrier, WIRE_WAKES), 0});
    word result = call_run(call);
    blocking_end(0, (int)result == PTHREAD_BARRIER_SERIAL_THREAD, (struct subject){0});
    return result;
}

WRAP(pthread_barrier_wait, await_barrier(call))

// glibc's since 2.21. It cannot change, as programs of all versions share named semaphores.
struct semaphore {
    uint32_t value, waiters;
    int is_shared;
};

// One that is posted by whoever took it serves as a lock.
static __thread __attribute__((tls_model("initial-exec"))) word taken_semaphore;

static struct subject semaphore_subject(word address) {
    return memory_subject(WIRE_ON_SEMAPHORE, address, ((struct semaphore *)address)->is_shared);
}

static word note_taken(word semaphore, word result) {
    if ((int)result == 0)
        taken_semaphore = semaphore;
    return result;
}

static word await_semaphore(struct call call, struct timeout timeout) {
    bool is_free = __atomic_load_n(&((struct semaphore *)call.a)->value, __ATOMIC_RELAXED);
    return note_taken(call.a, is_free ? call_run(call)
                                      : call_blocking(call, semaphore_subject(call.a), timeout));
}

static word post_semaphore(struct call call) {
    bool is_release = taken_semaphore == call.a;
    if (is_release)
        taken_semaphore = 0;
    if (__atomic_load_n(&((struct semaphore *)call.a)->waiters, __ATOMIC_RELAXED))
        wake(semaphore_subject(call.a).is, is_release ? WIRE_RELEASES : WIRE_WAKES);
    return call_run(call);
}

#define WRAP_AS_LOCK(...) WRAP_IF(WIRE_RECORDS_WAITS | WIRE_RECORDS_LOCKS, __VA_ARGS__)
WRAP_AS_LOCK(sem_wait, await_semaphore(call, UNTIMED))
WRAP_AS_LOCK(sem_timedwait, await_semaphore(call, TIMEOUT(AT_TIMESPEC, b, SETS_ETIMEDOUT)))
WRAP_AS_LOCK(sem_clockwait, await_semaphore(call, TIMEOUT(AT_TIMESPEC, c, SETS_ETIMEDOUT)))
WRAP_AS_LOCK(sem_trywait, note_taken(a, call_run(call)))
WRAP_AS_LOCK(sem_post, post_semaphore(call))

THREADS_HOOK_SINCE(sem_clockwait, 2.30)
THREADS_HOOK_SINCE(pthread_mutex_clocklock, 2.30)
THREADS_HOOK_SINCE(pthread_rwlock_clockrdlock, 2.30)
THREADS_HOOK_SINCE(pthread_rwlock_clockwrlock, 2.30)
THREADS_HOOK_SINCE(pthread_cond_clockwait, 2.30)
