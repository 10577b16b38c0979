// The ways out of a process. Each pauses for the scan for leaks, once the program's code is done.
#include "hooks/linux/exit_pause.h"
#include "hooks/linux/heap/allocator.h"
#include "peeking_hook.h"

#include <stdlib.h>
#include <unistd.h>

enum { EXIT_CODE_BYTES = 40, MOST_WORDS_TO_EXIT = 64 };

DECLARE_NEXT(_exit)
DECLARE_NEXT(exit)
DECLARE_NEXT(quick_exit)
DECLARE_NEXT(vfork)

int __cxa_at_quick_exit(void (*handler)(void *), void *module);
void *peek_at_vfork(void);

static bool has_vforked;

// Of a function that has saved all of its caller's registers.
#define RETURN_SLOT() (__builtin_unwind_init(), (const uint64_t *)__builtin_frame_address(0) + 1)

// The program's stack starts with the registers that are saved around that return address.
static void pause_above(const uint64_t *return_slot) {
    weft_hook_pause_at_exit(return_slot - ARCH_WORDS_SAVED_BELOW_RETURN, allocator.malloc,
                            __atomic_load_n(&has_vforked, __ATOMIC_RELAXED));
}

// The frames that run the handlers lie where those of main did, and have gaps with its old values.
static const uint64_t *slot_that_returns_to(const void *function, const uint64_t *own_slot) {
    for (const uint64_t *slot = own_slot; slot < own_slot + MOST_WORDS_TO_EXIT; slot++)
        if (arch_return_address(*slot) - (uintptr_t)function - 1 < EXIT_CODE_BYTES)
            return slot;
    return own_slot;
}

static void at_exit(int status, void *function) {
    (void)status;
    pause_above(slot_that_returns_to(function, RETURN_SLOT()));
    __asm__ volatile(""); // no tail call: the frame has to stay
}

static void at_quick(void *unused) {
    (void)unused;
    at_exit(0, next_quick_exit());
}

HOOK void _exit(int status) {
    pause_above(RETURN_SLOT());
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
