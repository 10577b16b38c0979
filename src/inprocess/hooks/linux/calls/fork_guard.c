#include "hooks/linux/calls/fork_guard.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NAP_NS = 100 * 1000, MOST_NAPS = 10 * 1000 };

// Each side counts itself in before it looks at the other, so at least one sees the other.
static int lock_users, forks;
// Such a thread must not wait for itself, as in another library's fork handler.
static __thread __attribute__((tls_model("initial-exec"))) int own_uses, own_forks;

static void nap(void) {
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

void fork_guard_enter(void) {
    bool may_wait = !own_uses++ && !own_forks;
    for (int naps = 0;; naps++) {
        __atomic_add_fetch(&lock_users, 1, __ATOMIC_SEQ_CST);
        if (!may_wait || naps == MOST_NAPS || !__atomic_load_n(&forks, __ATOMIC_SEQ_CST))
            return;
        __atomic_sub_fetch(&lock_users, 1, __ATOMIC_SEQ_CST);
        nap();
    }
}

void fork_guard_leave(void) {
    __atomic_sub_fetch(&lock_users, 1, __ATOMIC_SEQ_CST);
    own_uses--;
}

static void before_fork(void) {
    own_forks++;
    __atomic_add_fetch(&forks, 1, __ATOMIC_SEQ_CST);
    for (int naps = 0;
         naps < MOST_NAPS && __atomic_load_n(&lock_users, __ATOMIC_SEQ_CST) > own_uses; naps++)
        nap();
}

static void in_parent(void) {
    __atomic_sub_fetch(&forks, 1, __ATOMIC_SEQ_CST);
    own_forks--;
}

static void in_child(void) {
    forks = --own_forks;
    lock_users = own_uses;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}
