// Calls that need more than a landing, or get none. Each function takes a `struct hooked_call`.
// They run on the calling thread, with its vector registers saved.
#pragma once

#pragma GCC visibility push(hidden)

// For a call that gets no landing: it is recorded as one that did not return.
void special_call_untimed(void *context);
// For the roles that are not GL's. It may change the arguments and the target.
void special_call_to_loader(void *context);

#pragma GCC visibility pop
