// The parts of a hooked call that need the core or libc. Each takes a `struct hooked_call`.
// They run on the calling thread, with its vector registers saved.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

void slow_path_call(void *context);
void slow_path_return(void *context);
// For a call that gets no landing: it is recorded as one that did not return.
void slow_path_untimed(void *context);
// For ROLE_FRAME.
void slow_path_frame(void *context);
void mark_frame(const char *name);
// Runs `work` with PACKING_ROOM bytes.
typedef void packing_work(const struct hooked_call *hooked_call, uint8_t *packed);
void slow_path_pack(const struct hooked_call *hooked_call, packing_work *work);
// Says that no call in this frame or below it will return.
void abandon_calls(const struct arch_call *call);
// The wire id of the hook's site, or 0 if there is no room for it.
uint32_t hook_site(struct hook *hook);

#pragma GCC visibility pop

// As a union wire_call.
static inline uint64_t call_value_as(const struct arch_call *call, uint32_t site,
                                     bool shares_frame) {
    return (union wire_call){.site = site,
                             .is_tail_call = shares_frame,
                             .frame = (uintptr_t)&call->return_address / sizeof(uint64_t)}
        .word;
}

static inline uint64_t call_value(const struct arch_call *call, uint32_t site) {
    return call_value_as(call, site, is_tail_call(call));
}
