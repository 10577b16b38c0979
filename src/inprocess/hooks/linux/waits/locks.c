// --locks: the mutexes of pthread and C11, and read-write locks. Each is first tried, to learn if
// it is free.
#include "hooks/linux/waits/locks.h"

#include "hooks/linux/waits/gil.h"
#include "hooks/linux/waits/trying.h"
#include "hooks/services.h"
#include "os/linux/known_thread_id.h"
#include "runtime/lock_notes.h"

#include <errno.h>

DECLARE_NEXT(pthread_mutex_lock)
DECLARE_NEXT(pthread_mutex_trylock)
DECLARE_NEXT(pthread_mutex_timedlock)
DECLARE_NEXT(pthread_mutex_clocklock)
DECLARE_NEXT(pthread_mutex_unlock)
DECLARE_NEXT(pthread_rwlock_rdlock)
DECLARE_NEXT(pthread_rwlock_tryrdlock)
DECLARE_NEXT(pthread_rwlock_timedrdlock)
DECLARE_NEXT(pthread_rwlock_clockrdlock)
DECLARE_NEXT(pthread_rwlock_wrlock)
DECLARE_NEXT(pthread_rwlock_trywrlock)
DECLARE_NEXT(pthread_rwlock_timedwrlock)
DECLARE_NEXT(pthread_rwlock_clockwrlock)
DECLARE_NEXT(pthread_rwlock_unlock)
DECLARE_NEXT(pthread_cond_wait)
DECLARE_NEXT(pthread_cond_timedwait)
DECLARE_NEXT(pthread_cond_clockwait)

#define CALLER __builtin_return_address(0)

static struct lock_notes notes;
static __thread __attribute__((tls_model("initial-exec"))) uint32_t own_tid;

static inline uint32_t thread_id(void) {
    if (__builtin_expect(!own_tid, 0))
        own_tid = known_thread_id(pthread_self());
    return own_tid;
}

static void forget_parent(void) {
    own_tid = 0;
    gil_forget();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

void locks_forget_owners(void) {
    lock_notes_forget_owners(&notes);
}

static inline bool is_taken(int result) {
    return result == 0 || result == EOWNERDEAD;
}

static inline int note_result(const void *lock, const void *caller, int result) {
    if (is_taken(result))
        lock_note_taken(lock_note_of(&notes, lock), lock, thread_id(), caller);
    return result;
}

__attribute__((noinline)) static void begin_wait(const void *lock) {
    static struct weft_site guard = {.name = "mutex inside the GIL"};
    struct event event = lock_note_wait(lock_note_of(&notes, lock), lock);
    if (lock == __atomic_load_n(&gil_mutex, __ATOMIC_RELAXED))
        event.site = &guard;
    weft_hook_record(&event);
}

__attribute__((noinline)) static int end_wait(const void *lock, int result) {
    struct event event = lock_note_wait_end(lock_note_of(&notes, lock), is_taken(result));
    weft_hook_record(&event);
    return result;
}

__attribute__((noinline)) static void record_release(const void *lock) {
    struct event event =
        lock_note_event(lock_note_of(&notes, lock), WIRE_LOCK_RELEASE, lock, thread_id());
    weft_hook_record(&event);
}

// Before the real call, so that it is stamped earlier than the end of the wait.
static inline void note_release(const void *lock) {
    struct lock_note *note = lock_note_of(&notes, lock);
    if (lock_note_has_waiters(note))
        record_release(lock);
    lock_note_released(note);
}

// libc refuses some deadlines even for a lock that is free.
static bool is_valid(clockid_t clock, const struct timespec *deadline) {
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
           deadline->tv_nsec >= 0 && deadline->tv_nsec < 1000000000;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these take names and lists of parameters
#define TRYING_HOOK(name, type, lock)                                                              \
    HOOK_OF(int, name, (type * lock)) {                                                            \
        return note_result(lock, CALLER, next_##name()(lock));                                     \
    }

#define WAITING_HOOK(family, form, kind, lock, busy, parameters, arguments, is_sound)              \
    HOOK_OF(int, family##form##kind, parameters) {                                                 \
        enum lock_approach approach = (is_sound) ? family##_approach(lock) : SEEMS_FREE;           \
        int result = approach == TRY_FIRST    ? next_##family##_try##kind()(lock)                  \
                     : approach == SEEMS_FREE ? next_##family##form##kind() arguments              \
                                              : busy;                                              \
        if (__builtin_expect(result == busy, 0)) {                                                 \
            begin_wait(lock);                                                                      \
            result = end_wait(lock, next_##family##form##kind() arguments);                        \
        }                                                                                          \
        return note_result(lock, CALLER, result);                                                  \
    }

#define LOCK_HOOKS(family, kind, lock)                                                             \
    TRYING_HOOK(family##_try##kind, family##_t, lock)                                              \
    WAITING_HOOK(family, _, kind, lock, EBUSY, (family##_t * lock), (lock), true)                  \
    WAITING_HOOK(family, _timed, kind, lock, EBUSY,                                                \
                 (family##_t * lock, const struct timespec *abstime), (lock, abstime),             \
                 is_valid(CLOCK_REALTIME, abstime))                                                \
    WAITING_HOOK(family, _clock, kind, lock, EBUSY,                                                \
                 (family##_t * lock, clockid_t clockid, const struct timespec *abstime),           \
                 (lock, clockid, abstime), is_valid(clockid, abstime))

// The wait releases the mutex and takes it again, inside libc.
#define CONDITION_HOOK_AS(name, next, timed_out, parameters, arguments)                            \
    HOOK_OF(int, name, parameters) {                                                               \
        note_release(mutex);                                                                       \
        bool is_gil = may_be_gil(cond, mutex) && gil_begin_wait(cond, mutex);                      \
        int result = next() arguments;                                                             \
        if (is_gil)                                                                                \
            gil_end_wait();                                                                        \
        note_result(mutex, CALLER, result == timed_out ? 0 : result);                              \
        return result;                                                                             \
    }
#define CONDITION_HOOK(name, parameters, arguments)                                                \
    CONDITION_HOOK_AS(name, next_##name, ETIMEDOUT, parameters, arguments)
#define OLD_CONDITION_HOOK(name, parameters, arguments)                                            \
    ARCH_IF_OLD_LIBC(DECLARE_OLD(name) HOOK int old_hook_##name parameters; CONDITION_HOOK_AS(     \
                         old_hook_##name, next_old_##name, ETIMEDOUT, parameters, arguments))
// NOLINTEND(bugprone-macro-parentheses)

LOCK_HOOKS(pthread_mutex, lock, mutex)
LOCK_HOOKS(pthread_rwlock, rdlock, rwlock)
LOCK_HOOKS(pthread_rwlock, wrlock, rwlock)

CONDITION_HOOK(pthread_cond_wait, (pthread_cond_t * cond, pthread_mutex_t *mutex), (cond, mutex))
CONDITION_HOOK(pthread_cond_timedwait,
               (pthread_cond_t * cond, pthread_mutex_t *mutex, const struct timespec *abstime),
               (cond, mutex, abstime))
CONDITION_HOOK(pthread_cond_clockwait,
               (pthread_cond_t * cond, pthread_mutex_t *mutex, clockid_t clock_id,
                const struct timespec *abstime),
               (cond, mutex, clock_id, abstime))

THREADS_HOOK_SINCE(pthread_mutex_clocklock, 2.30)
THREADS_HOOK_SINCE(pthread_rwlock_clockrdlock, 2.30)
THREADS_HOOK_SINCE(pthread_rwlock_clockwrlock, 2.30)
THREADS_HOOK_SINCE(pthread_cond_clockwait, 2.30)

HOOK_OF(int, pthread_mutex_unlock, (pthread_mutex_t * mutex)) {
    if (__builtin_expect(mutex == __atomic_load_n(&gil_mutex, __ATOMIC_RELAXED), 0))
        gil_note_change(thread_id());
    note_release(mutex);
    return next_pthread_mutex_unlock()(mutex);
}

HOOK_OF(int, pthread_rwlock_unlock, (pthread_rwlock_t * rwlock)) {
    note_release(rwlock);
    return next_pthread_rwlock_unlock()(rwlock);
}

// The rest go on to those inside libc, past preloaded hooks but not past patches: the first form of
// a condition variable, which is a pointer to one of today's, and all of C11's.
#ifndef WEFT_ATTACHED
OLD_CONDITION_HOOK(pthread_cond_wait, (pthread_cond_t * cond, pthread_mutex_t *mutex),
                   (cond, mutex))
OLD_CONDITION_HOOK(pthread_cond_timedwait,
                   (pthread_cond_t * cond, pthread_mutex_t *mutex, const struct timespec *abstime),
                   (cond, mutex, abstime))

DECLARE_NEXT(mtx_lock)
DECLARE_NEXT(mtx_trylock)
DECLARE_NEXT(mtx_timedlock)
DECLARE_NEXT(mtx_unlock)
DECLARE_NEXT(cnd_wait)
DECLARE_NEXT(cnd_timedwait)

TRYING_HOOK(mtx_trylock, mtx_t, mutex)
WAITING_HOOK(mtx, _, lock, mutex, thrd_busy, (mtx_t * mutex), (mutex), true)
WAITING_HOOK(mtx, _timed, lock, mutex, thrd_busy,
             (mtx_t * mutex, const struct timespec *time_point), (mutex, time_point),
             is_valid(CLOCK_REALTIME, time_point))
CONDITION_HOOK_AS(cnd_wait, next_cnd_wait, thrd_timedout, (cnd_t * cond, mtx_t *mutex),
                  (cond, mutex))
CONDITION_HOOK_AS(cnd_timedwait, next_cnd_timedwait, thrd_timedout,
                  (cnd_t * cond, mtx_t *mutex, const struct timespec *time_point),
                  (cond, mutex, time_point))

HOOK int mtx_unlock(mtx_t *mutex) {
    note_release(mutex);
    return next_mtx_unlock()(mutex);
}
#endif
