// --waits, where the kernel gives no stacks: takes the stack on the way into each call of libc that
// may block. The reader gives it to the waits that lie within the call. Where the kernel does give
// stacks, this is done only for the frames of scripts.
#include "hooks/linux/waits/timeouts.h"
#include "hooks/linux/waits/trying.h"
#include "hooks/services.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

static bool is_for_scripts;

__attribute__((constructor)) static void read_settings(void) {
    const struct wire_settings *settings = weft_hook_settings();
    is_for_scripts = settings && settings->flags & WIRE_CALLS_FOR_SCRIPTS;
}

static void begin_call(const void *function) {
    struct arch_registers here = arch_registers_here();
    weft_hook_record(&(struct event){
        .kind = WIRE_BLOCKING_CALL, .values = {(uintptr_t)function}, .origin = &here});
}

static void end_call(uint64_t timeout) {
    if (!is_for_scripts)
        weft_hook_record(&(struct event){.kind = WIRE_BLOCKING_CALL_END, .values = {timeout}});
}

// Every parameter here is an integer or a pointer, so a hook can pass on six registers unseen. Its
// C name differs from its symbol, to keep clear of libc's declaration.
typedef uintptr_t word;
typedef word any_function(word, word, word, word, word, word);

__attribute__((always_inline)) static inline word call(void *function, const word *w,
                                                       struct timeout timeout) {
    uint64_t before = timeout_before_call(timeout);
    begin_call(function);
    word result = ((any_function *)function)(w[0], w[1], w[2], w[3], w[4], w[5]);
    end_call(timeout_after_call(timeout, before, (int)result));
    return result;
}

// The parameters are named a to f. The last macro arguments are those of a struct timeout.
// NOLINTBEGIN(bugprone-macro-parentheses): these take names
#define BODY(next, ...)                                                                            \
    return call((void *)next(), (const word[]){a, b, c, d, e, f}, (struct timeout){__VA_ARGS__})
#define HOOK_UNLESS(name, shortcut, ...)                                                           \
    HOOK any_function hook_##name __asm__(#name);                                                  \
    word hook_##name(word a, word b, word c, word d, word e, word f) {                             \
        if (is_for_scripts && !weft_hook_has_interpreter())                                        \
            return ((any_function *)(void *)next_##name())(a, b, c, d, e, f);                      \
        shortcut;                                                                                  \
        BODY(next_##name, __VA_ARGS__);                                                            \
    }
#define TIMED(name, ...) DECLARE_NEXT(name) HOOK_UNLESS(name, (void)0, __VA_ARGS__)
#define BLOCKING(name) TIMED(name, 0)
#define IN_BOTH_FORMS(name, ...)                                                                   \
    TIMED(name, __VA_ARGS__)                                                                       \
    ARCH_IF_OLD_LIBC(DECLARE_OLD(name) OLD_HOOK(name, __VA_ARGS__))
#define OLD_HOOK(name, ...)                                                                        \
    HOOK any_function old_hook_##name;                                                             \
    word old_hook_##name(word a, word b, word c, word d, word e, word f) {                         \
        BODY(next_old_##name, __VA_ARGS__);                                                        \
    }
// Most locks are free, and those need no stack.
#define LOCK(family, kind, busy)                                                                   \
    DECLARE_NEXT(family##_##kind)                                                                  \
    DECLARE_NEXT(family##_try##kind)                                                               \
    HOOK_UNLESS(family##_##kind, int tried = family##_approach((void *)a) == TRY_FIRST             \
                                                 ? next_##family##_try##kind()((void *)a)          \
                                                 : busy;                                           \
                if (tried != busy) return (word)tried, 0)
// NOLINTEND(bugprone-macro-parentheses)

TIMED(sleep, IN_SECONDS, a, RETURNS_0)
TIMED(usleep, IN_MICROSECONDS, a, RETURNS_0)
TIMED(nanosleep, IN_TIMESPEC, a, RETURNS_0)
TIMED(clock_nanosleep, sleep_unit((clockid_t)a, (int)b), c, RETURNS_0)
BLOCKING(pause)
BLOCKING(sigwait)
BLOCKING(sigwaitinfo)
TIMED(sigtimedwait, IN_TIMESPEC, c, SETS_EAGAIN)
BLOCKING(sigsuspend)
BLOCKING(wait)
BLOCKING(waitpid)
BLOCKING(wait3)
BLOCKING(wait4)
BLOCKING(waitid)

BLOCKING(read)
BLOCKING(readv)
BLOCKING(pread)
BLOCKING(pread64)
BLOCKING(write)
BLOCKING(writev)
BLOCKING(pwrite)
BLOCKING(pwrite64)
BLOCKING(fsync)
BLOCKING(fdatasync)
BLOCKING(msync)
BLOCKING(flock)

BLOCKING(accept)
BLOCKING(accept4)
BLOCKING(connect)
BLOCKING(recv)
BLOCKING(recvfrom)
BLOCKING(recvmsg)
BLOCKING(send)
BLOCKING(sendto)
BLOCKING(sendmsg)

TIMED(poll, IN_MILLISECONDS, c, RETURNS_0)
TIMED(ppoll, IN_TIMESPEC, c, RETURNS_0)
TIMED(select, IN_TIMEVAL, e, RETURNS_0)
TIMED(pselect, IN_TIMESPEC, e, RETURNS_0)
TIMED(epoll_wait, IN_MILLISECONDS, d, RETURNS_0)
TIMED(epoll_pwait, IN_MILLISECONDS, d, RETURNS_0)

// What _FORTIFY_SOURCE calls instead. These go on inside libc, past the hooks above.
extern any_function __read_chk, __pread_chk, __pread64_chk, __recv_chk, __poll_chk, __ppoll_chk;
BLOCKING(__read_chk)
BLOCKING(__pread_chk)
BLOCKING(__pread64_chk)
BLOCKING(__recv_chk)
TIMED(__poll_chk, IN_MILLISECONDS, c, RETURNS_0)
TIMED(__ppoll_chk, IN_TIMESPEC, c, RETURNS_0)

IN_BOTH_FORMS(pthread_cond_wait, 0)
IN_BOTH_FORMS(pthread_cond_timedwait, AT_TIMESPEC, c, RETURNS_ETIMEDOUT)
TIMED(pthread_cond_clockwait, AT_TIMESPEC, d, RETURNS_ETIMEDOUT)
BLOCKING(pthread_barrier_wait)
BLOCKING(pthread_join)
TIMED(pthread_timedjoin_np, AT_TIMESPEC, c, RETURNS_ETIMEDOUT)
BLOCKING(sem_wait)
TIMED(sem_timedwait, AT_TIMESPEC, b, SETS_ETIMEDOUT)
TIMED(sem_clockwait, AT_TIMESPEC, c, SETS_ETIMEDOUT)
TIMED(thrd_sleep, IN_TIMESPEC, a, RETURNS_0)
BLOCKING(thrd_join)
BLOCKING(cnd_wait)
TIMED(cnd_timedwait, AT_TIMESPEC, c, RETURNS_THRD_TIMEDOUT)
LOCK(pthread_mutex, lock, EBUSY)
LOCK(pthread_rwlock, rdlock, EBUSY)
LOCK(pthread_rwlock, wrlock, EBUSY)
LOCK(mtx, lock, thrd_busy)
TIMED(pthread_mutex_timedlock, AT_TIMESPEC, b, RETURNS_ETIMEDOUT)
TIMED(pthread_mutex_clocklock, AT_TIMESPEC, c, RETURNS_ETIMEDOUT)
TIMED(mtx_timedlock, AT_TIMESPEC, b, RETURNS_THRD_TIMEDOUT)
