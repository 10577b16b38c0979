#include "os/os.h"

#include "os/linux/known_thread_id.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// A liveness lock is a robust mutex. It stays held through every round of thread-local destructors,
// and the kernel marks it when the thread exits, is killed, or is ended by an exec.
_Static_assert(sizeof(pthread_mutex_t) <= sizeof(struct os_liveness_lock),
               "a liveness lock holds a mutex");

// glibc keeps the futex first. Only this word is ever read, as the rest may have been overwritten.
static uint32_t futex_of(const struct os_liveness_lock *liveness_lock) {
    return __atomic_load_n((const uint32_t *)liveness_lock, __ATOMIC_ACQUIRE);
}

uint32_t os_liveness_lock_hold(struct os_liveness_lock *liveness_lock) {
    pthread_mutex_t *mutex = (pthread_mutex_t *)liveness_lock;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    if (pthread_mutex_init(mutex, &attributes) != 0 || pthread_mutex_trylock(mutex) != 0)
        return os_thread_id();
    return futex_of(liveness_lock) & FUTEX_TID_MASK;
}

void os_liveness_lock_cut(struct os_liveness_lock *liveness_lock) {
    if (pthread_mutex_unlock((pthread_mutex_t *)liveness_lock) == 0)
        __atomic_store_n((uint32_t *)liveness_lock, FUTEX_OWNER_DIED, __ATOMIC_RELEASE);
}

bool os_liveness_lock_is_cut(const struct os_liveness_lock *liveness_lock) {
    return futex_of(liveness_lock) == FUTEX_OWNER_DIED;
}

void os_wait_while(uint32_t *word, uint32_t value, uint32_t timeout_us) {
    struct timespec timeout = {timeout_us / 1000000, timeout_us % 1000000 * 1000L};
    syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout);
}

void os_wake_all(uint32_t *word) {
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

// A requeue of nobody has no effect but to read the word, and futex is the call that filters allow.
bool os_is_readable(const void *address) {
    return syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, 0) >= 0 ||
           errno == EAGAIN;
}

uint64_t os_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint32_t os_known_thread_id(void) {
    return known_thread_id(pthread_self());
}

uint32_t os_process_id(void) {
    return (uint32_t)syscall(SYS_getpid);
}

uint32_t os_parent_id(void) {
    return (uint32_t)syscall(SYS_getppid);
}

uint32_t os_thread_id(void) {
    return (uint32_t)syscall(SYS_gettid);
}

void os_after_fork(void (*in_child)(void)) {
    pthread_atfork(NULL, NULL, in_child);
}
