// How calls pass and modules are known here. Each system's folder has this file, for the shared
// parts of the hooks of library calls.
//
// A site is a return address and the hook that is called from there. It owns a landing.
#pragma once

#include "arch/trampolines.h"
#include "hooks/linux/calls/loaded.h"

#pragma GCC visibility push(hidden)

struct call_site {
    uint64_t return_address;
    struct hook *hook;
    uint64_t shared_entry; // as wire_landing_entry()
    // The hook's site, once it is known that a call or a return needs nothing but a record: of
    // numbers for the first, and without a result for the second.
    uint32_t quick_call, bare_return;
};

extern struct call_site calls_sites[ARCH_LANDINGS + ARCH_TAIL_LANDINGS];

// call_path.c, for the trampolines. The first returns where the call goes.
uint64_t calls_enter(struct arch_call *call, struct hook *hook);
void calls_leave(struct arch_call *call, struct call_site *site);
// `registers` are in the order of their DWARF numbers.
void calls_mark(uint64_t *registers, struct hook *hook);

// personality.c: what unwinders call for a landing that an exception is about to pass.
int calls_personality(int version, int actions, uint64_t exception_class, void *exception,
                      void *context);

static inline bool is_landing(uint64_t address) {
    return address - (uintptr_t)arch_landings <
           (ARCH_LANDINGS + ARCH_TAIL_LANDINGS) * ARCH_LANDING_BYTES;
}

static inline struct call_site *site_of_landing(uint64_t address) {
    return &calls_sites[(address - (uintptr_t)arch_landings) / ARCH_LANDING_BYTES];
}

// Where a return address leads in the end.
static inline uint64_t caller_of(uint64_t return_address) {
    while (is_landing(return_address))
        return_address = site_of_landing(return_address)->return_address;
    return return_address;
}

// Whether it shares the frame of the hooked call that made it.
static inline bool is_tail_call(const struct arch_call *call) {
    return is_landing(call->return_address);
}

// rules.c: for a hook that `checks_caller`. Safe anywhere.
bool admits_caller(const struct hook *hook, const struct arch_call *call);

#pragma GCC visibility pop
