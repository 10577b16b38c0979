// The ways out of a process. Each pauses for the scan for leaks, once the program's code is done.
#include "hooks/linux/heap/allocator.h"
#include "hooks/linux/pauses.h"
#include "peeking_hook.h"

#include <stdlib.h>
#include <unistd.h>

DECLARE_NEXT(_exit)
DECLARE_NEXT(exit)
DECLARE_NEXT(quick_exit)
DECLARE_NEXT(vfork)

int __cxa_at_quick_exit(void (*handler)(void *), void *module);
void *peek_at_vfork(void);

static bool has_vforked;

// Of a function that has saved all of its caller's registers.
#define RETURN_SLOT() (__builtin_unwind_init(), (const uint64_t *)__builtin_frame_address(0) + 1)

static void pause_above(const uint64_t *return_slot, const void *exit_code) {
    weft_hook_pause_at_exit(return_slot, exit_code, allocator.malloc,
                            __atomic_load_n(&has_vforked, __ATOMIC_RELAXED));
}

static void at_exit(int status, void *function) {
    (void)status;
    pause_above(RETURN_SLOT(), function);
    __asm__ volatile(""); // no tail call: the frame has to stay
}

static void at_quick(void *unused) {
    (void)unused;
    at_exit(0, next_quick_exit());
}

HOOK void _exit(int status) {
    pause_above(RETURN_SLOT(), NULL);
    next__exit()(status);
    __builtin_unreachable();
}

HOOK __typeof__(_Exit) _Exit __attribute__((alias("_exit")));

// Only a process that has called this needs a system call to tell whose exit it is.
void *peek_at_vfork(void) {
    __atomic_store_n(&has_vforked, true, __ATOMIC_RELAXED);
    return next_vfork();
}

ARCH_PEEKING_HOOK(vfork, peek_at_vfork);

// Handlers run in reverse, and the one that runs all destructors is added after this.
__attribute__((constructor)) static void add_handlers(void) {
    on_exit(at_exit, next_exit());
    __cxa_at_quick_exit(at_quick, NULL);
}
