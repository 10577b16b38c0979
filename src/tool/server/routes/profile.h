// The call tree that the flame graph and the list of functions show.
#pragma once

#include "analysis/trees/call_tree.h"
#include "server/request.h"

// Of the parameters `profile`, `pool`, `from`, `to` and `threads`. Finished; empty on failure.
// The reader keeps it for the next request.
const struct call_tree *profile_of(struct request *request);
// The same of the whole trace to compare with. Close `*base`, if it is set, once the tree is freed.
struct call_tree profile_of_base(struct request *request, struct trace **base);
// The members that tell a function from others, and where it is.
void profile_put_function(struct request *request, const struct function *function);
