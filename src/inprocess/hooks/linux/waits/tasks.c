// Sleeps, signals, and the starts and ends of threads and children.
#include "hooks/linux/waits/blocking.h"
#include "os/linux/known_thread_id.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLEEPING(name, ...)                                                                        \
    WRAP(name, call_blocking(call, subject_of(WIRE_ON_TIME, 0), TIMEOUT(__VA_ARGS__, RETURNS_0)))

SLEEPING(sleep, IN_SECONDS, a)
SLEEPING(usleep, IN_MICROSECONDS, a)
SLEEPING(nanosleep, IN_TIMESPEC, a)
SLEEPING(clock_nanosleep, sleep_unit((clockid_t)a, (int)b), c)
SLEEPING(thrd_sleep, IN_TIMESPEC, a)

static word await_signal(struct call call, struct timeout timeout) {
    return call_blocking(call, subject_of(WIRE_ON_SIGNAL, 0), timeout);
}

static word send_signal(struct call call) {
    if ((pid_t)call.a > 0 && (int)call.b)
        wake(wire_subject_of(WIRE_ON_SIGNAL, (uint32_t)call.a), WIRE_WAKES);
    return call_run(call);
}

WRAP(pause, await_signal(call, UNTIMED))
WRAP(sigwait, await_signal(call, UNTIMED))
WRAP(sigwaitinfo, await_signal(call, UNTIMED))
WRAP(sigtimedwait, await_signal(call, TIMEOUT(IN_TIMESPEC, c, SETS_EAGAIN)))
WRAP(sigsuspend, await_signal(call, UNTIMED))
WRAP(kill, send_signal(call))
WRAP(sigqueue, send_signal(call))

// `info` is that of waitid(), or NULL where the call returns the pid.
static word await_child(struct call call, word options, const siginfo_t *info) {
    if (options & WNOHANG)
        return call_run(call);
    blocking_begin((void *)call.function, subject_of(WIRE_ON_CHILD, 0));
    word result = call_run(call);
    pid_t child = info && (int)result == 0 ? info->si_pid : (pid_t)result;
    blocking_end(0, 0,
                 child > 0 ? subject_of(WIRE_ON_CHILD, (uint64_t)child)
                           : signal_if_interrupted(result));
    return result;
}

WRAP(wait, await_child(call, 0, NULL))
WRAP(waitpid, await_child(call, c, NULL))
WRAP(wait3, await_child(call, b, NULL))
WRAP(wait4, await_child(call, c, NULL))
WRAP(waitid, await_child(call, d, (const siginfo_t *)c))

// libc refuses some wrong handles without following them.
static word join(struct call call, struct timeout timeout) {
    uint32_t tid = call.a ? known_thread_id((pthread_t)call.a) : 0;
    return call_blocking(call, subject_of(WIRE_ON_THREAD, tid), timeout);
}

static word start(struct call call) {
    wake(wire_subject_of(WIRE_ON_START, 0), WIRE_WAKES);
    return call_run(call);
}

WRAP(pthread_join, join(call, UNTIMED))
WRAP(pthread_timedjoin_np, join(call, TIMEOUT(AT_TIMESPEC, c, RETURNS_ETIMEDOUT)))
WRAP(thrd_join, join(call, UNTIMED))
WRAP(pthread_create, start(call))
WRAP(fork, start(call))
