#include "hooks/linux/signal_stack.h"

#include "hooks/services.h"
#include "os/linux/newer_system.h"

#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

// A handler of the program's with SA_ONSTACK runs on it too, and Go adopts it.
enum { STACK_BYTES = 128 << 10, HANDLER_BYTES = 1024 };

DECLARE_NEXT(sigaltstack)

static __thread __attribute__((tls_model("initial-exec"))) stack_t own;
static __thread __attribute__((tls_model("initial-exec")))
stack_t too_small; // the program's, while weft's stands in for it

static bool is_own(const stack_t *stack) {
    return own.ss_sp && stack->ss_sp == own.ss_sp;
}

// Puts weft's in place unless the program has one that holds a signal's frame.
static void settle(void) {
    stack_t now = {0};
    syscall(SYS_sigaltstack, NULL, &now);
    if (!own.ss_sp || is_own(&now) || now.ss_size >= getauxval(AT_MINSIGSTKSZ) + HANDLER_BYTES)
        return;
    too_small = now;
    syscall(SYS_sigaltstack, &own, NULL);
}

bool signal_stack_provide(void) {
    if (!own.ss_sp)
        own = (stack_t){.ss_sp = weft_hook_map(STACK_BYTES), .ss_size = STACK_BYTES};
    settle();
    return own.ss_sp;
}

void signal_stack_release(void) {
    stack_t now = {0};
    syscall(SYS_sigaltstack, NULL, &now);
    // This fails in a handler that ends its thread.
    if (own.ss_sp && (!is_own(&now) || syscall(SYS_sigaltstack, &too_small, NULL) == 0)) {
        weft_hook_unmap(own.ss_sp, STACK_BYTES);
        own.ss_sp = NULL;
    }
}

// No sample may come between the program's change and weft's.
HOOK int sigaltstack(const stack_t *ss, stack_t *oss) {
    if (!own.ss_sp)
        return next_sigaltstack()(ss, oss);
    uint64_t all = UINT64_MAX, before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    int result = next_sigaltstack()(ss, oss), saved_errno = errno;
    if (result == 0 && oss && is_own(oss)) {
        int on_it = too_small.ss_size ? oss->ss_flags & SS_ONSTACK : 0;
        *oss = too_small;
        oss->ss_flags |= on_it;
    }
    if (result == 0 && ss)
        settle();
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    errno = saved_errno;
    return result;
}
