// Steps out of code that has no call frame information: hand-written, generated, or built without.
#pragma once

#include "unwind/unwind.h"

enum unwind_result unwind_step_undescribed(const struct unwinder *unwinder,
                                           struct unwind_frame *frame);

// Whether that is the byte ahead of a function, and no call ends there. makecontext() and its like
// give a fiber such a return address.
bool unwind_is_fiber_entry(const struct unwind_place *place);
// What the table says of that place, past the cache.
union unwind_rule unwind_rule_at(const struct unwind_place *place);
// False unless a call comes before that return address, which goes through a pointer or a stub, or
// straight to the function that holds `callee`.
bool unwind_call_may_lead_to(const struct unwinder *unwinder, uint64_t return_address,
                             uint64_t callee);
