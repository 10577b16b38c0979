// The parts of a passage that need the core or libc. Each takes a `struct passage`.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

void slow_passage_call(void *context);
void slow_passage_return(void *context);
// For a call that gets no landing: it is recorded as one that did not return.
void slow_passage_untimed(void *context);
// For the roles that are not GL's. It may change the arguments and the target.
void slow_passage_serve_loader(void *context);
// The wire id of the hook's site, or 0 if there is no room for it.
uint32_t hook_site(struct hook *hook);

#pragma GCC visibility pop

// As a union wire_call.
static inline uint64_t call_value_as(const struct arch_call *call, uint32_t site,
                                     bool is_tail_call) {
    return (union wire_call){.site = site,
                             .is_tail_call = is_tail_call,
                             .frame = (uintptr_t)&call->return_address / sizeof(uint64_t)}
        .word;
}

static inline uint64_t call_value(const struct arch_call *call, uint32_t site) {
    return call_value_as(call, site, is_landing(call->return_address));
}
