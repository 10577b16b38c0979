// --waits, where the kernel gives no stacks: takes the stack on the way into each call of libc that
// may block. The reader gives it to the waits that lie within the call.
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

static void begin_call(const void *function) {
    struct arch_registers here = arch_registers_here();
    weft_hook_record(&(struct event){
        .kind = WIRE_BLOCKING_CALL, .values = {(uintptr_t)function}, .origin = &here});
}

static void end_call(void) {
    weft_hook_record(&(struct event){.kind = WIRE_BLOCKING_CALL_END});
}

// Every parameter here is an integer or a pointer, so a hook can pass on six registers unseen. Its
// C name differs from its symbol, to keep clear of libc's declaration.
typedef uintptr_t word;
typedef word any_function(word, word, word, word, word, word);

static inline word call(void *function, const word *w) {
    begin_call(function);
    word result = ((any_function *)function)(w[0], w[1], w[2], w[3], w[4], w[5]);
    end_call();
    return result;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these take names
#define HOOK_UNLESS(name, shortcut)                                                                \
    HOOK any_function hook_##name __asm__(#name);                                                  \
    word hook_##name(word a, word b, word c, word d, word e, word f) {                             \
        shortcut;                                                                                  \
        return call((void *)next_##name(), (const word[]){a, b, c, d, e, f});                      \
    }
#define BLOCKING(name) DECLARE_NEXT(name) HOOK_UNLESS(name, (void)0)
#define BLOCKING_IN_BOTH_FORMS(name)                                                               \
    BLOCKING(name)                                                                                 \
    ARCH_IF_OLD_LIBC(DECLARE_OLD(name) OLD_HOOK(name))
#define OLD_HOOK(name)                                                                             \
    HOOK any_function old_hook_##name;                                                             \
    word old_hook_##name(word a, word b, word c, word d, word e, word f) {                         \
        return call((void *)next_old_##name(), (const word[]){a, b, c, d, e, f});                  \
    }
// Most locks are free, and those need no stack.
#define LOCK(family, kind)                                                                         \
    DECLARE_NEXT(family##_##kind)                                                                  \
    DECLARE_NEXT(family##_try##kind)                                                               \
    HOOK_UNLESS(family##_##kind, int tried = family##_approach((void *)a) == TRY_FIRST             \
                                                 ? next_##family##_try##kind()((void *)a)          \
                                                 : EBUSY;                                          \
                if (tried != EBUSY) return (word)tried)
// NOLINTEND(bugprone-macro-parentheses)

BLOCKING(sleep)
BLOCKING(usleep)
BLOCKING(nanosleep)
BLOCKING(clock_nanosleep)
BLOCKING(pause)
BLOCKING(sigwait)
BLOCKING(sigwaitinfo)
BLOCKING(sigtimedwait)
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

BLOCKING(poll)
BLOCKING(ppoll)
BLOCKING(select)
BLOCKING(pselect)
BLOCKING(epoll_wait)
BLOCKING(epoll_pwait)

// What _FORTIFY_SOURCE calls instead. These go on inside libc, past the hooks above.
extern any_function __read_chk, __pread_chk, __pread64_chk, __recv_chk, __poll_chk, __ppoll_chk;
BLOCKING(__read_chk)
BLOCKING(__pread_chk)
BLOCKING(__pread64_chk)
BLOCKING(__recv_chk)
BLOCKING(__poll_chk)
BLOCKING(__ppoll_chk)

BLOCKING_IN_BOTH_FORMS(pthread_cond_wait)
BLOCKING_IN_BOTH_FORMS(pthread_cond_timedwait)
BLOCKING(pthread_cond_clockwait)
BLOCKING(pthread_barrier_wait)
BLOCKING(pthread_join)
BLOCKING(pthread_timedjoin_np)
BLOCKING(sem_wait)
BLOCKING(sem_timedwait)
BLOCKING(sem_clockwait)
BLOCKING(thrd_sleep)
BLOCKING(thrd_join)
BLOCKING(cnd_wait)
BLOCKING(cnd_timedwait)
LOCK(pthread_mutex, lock)
LOCK(pthread_rwlock, rdlock)
LOCK(pthread_rwlock, wrlock)
