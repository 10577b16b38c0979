// What programs ask of the kernel without a function of libc's for it: futexes, io_uring and
// seccomp.
#include "hooks/linux/waits/descriptors.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef word system_function(word, word, word, word, word, word, word);

DECLARE_NEXT(syscall)

long own_system_call(long number, word a, word b, word c, word d, word e) {
    return next_syscall()(number, a, b, c, d, e);
}

static word run(word number, const word *w) {
    return (word)next_syscall()((long)number, w[0], w[1], w[2], w[3], w[4], w[5]);
}

static word run_blocking(word number, const word *w, struct subject subject,
                         struct timeout timeout) {
    blocking_begin((void *)next_syscall(), subject);
    word result = run(number, w);
    blocking_end(timeout_after_call(timeout, 0, (int)result), 0, signal_if_interrupted(result));
    return result;
}

static word futex(const word *w) {
    struct subject subject = {
        {.id = w[0], .kind = WIRE_ON_FUTEX, .is_shared = !(w[1] & FUTEX_PRIVATE_FLAG)}, 0};
    switch ((int)w[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
        return run_blocking(SYS_futex, w, subject, TIMEOUT(IN_TIMESPEC, w[3], SETS_ETIMEDOUT));
    case FUTEX_WAIT_BITSET:
    case FUTEX_LOCK_PI:
        return run_blocking(SYS_futex, w, subject, TIMEOUT(AT_TIMESPEC, w[3], SETS_ETIMEDOUT));
    case FUTEX_UNLOCK_PI:
        wake(subject.is, WIRE_RELEASES);
        return run(SYS_futex, w);
    default:
        wake(subject.is, WIRE_WAKES);
        return run(SYS_futex, w);
    }
}

__attribute__((noinline)) static word watch(word number, word a, word b, word c, word d, word e,
                                            word f) {
    const word w[] = {a, b, c, d, e, f};
    if (number == SYS_futex)
        return futex(w);
    if (number == SYS_io_uring_enter && (unsigned)c && mode_has(WIRE_RECORDS_WAITS))
        return run_blocking(number, w, subject_of(WIRE_ON_RING, 0), UNTIMED);
    if (number == SYS_close)
        descriptor_closing((int)a);
    if (number == SYS_close || number == SYS_close_range)
        descriptors_forget((unsigned)a, (unsigned)(number == SYS_close ? a : b));
    else if (number == SYS_dup3)
        descriptors_forget((unsigned)b, (unsigned)b);
    else if (number == SYS_seccomp || (number == SYS_prctl && (int)a == PR_SET_SECCOMP))
        descriptors_stop_asking();
    return run(number, w);
}

// Any other call must be left by a jump, as clone and vfork return twice.
HOOK system_function hook_syscall __asm__("syscall");
word hook_syscall(word number, word a, word b, word c, word d, word e, word f) {
    bool is_watched = number == SYS_futex || number == SYS_io_uring_enter || number == SYS_close ||
                      number == SYS_close_range || number == SYS_dup3 || number == SYS_seccomp ||
                      number == SYS_prctl;
    system_function *function = is_watched && mode_has(WIRE_RECORDS_WAITS | WIRE_RECORDS_LOCKS)
                                    ? watch
                                    : (system_function *)(void *)next_syscall();
    return function(number, a, b, c, d, e, f);
}

WRAP(prctl, (int)a == PR_SET_SECCOMP ? descriptors_stop_asking() : (void)0, call_run(call))

// liburing makes its system calls itself. If it was not there at load it may go away again, and so
// it is looked for each time.
static word await_ring(struct call call, const char *name) {
    call.function = call.function ? call.function : (any_function *)hook_find_next(name);
    if (!call.function)
        return (word)-ENOSYS;
    return mode_has(WIRE_RECORDS_WAITS) ? call_blocking(call, subject_of(WIRE_ON_RING, 0), UNTIMED)
                                        : call_run(call);
}

#define RING_HOOK(name)                                                                            \
    static any_function *loaded_##name;                                                            \
    __attribute__((constructor)) static void find_##name(void) {                                   \
        loaded_##name = (any_function *)hook_find_next(#name);                                     \
    }                                                                                              \
    HOOK any_function name;                                                                        \
    word name(word a, word b, word c, word d, word e, word f) {                                    \
        return await_ring((struct call){loaded_##name, a, b, c, d, e, f}, #name);                  \
    }

RING_HOOK(__io_uring_get_cqe)
RING_HOOK(io_uring_wait_cqes)
RING_HOOK(io_uring_wait_cqe_timeout)
RING_HOOK(io_uring_submit_and_wait)
RING_HOOK(io_uring_submit_and_wait_timeout)
