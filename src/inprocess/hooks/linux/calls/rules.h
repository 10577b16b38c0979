// Which functions are hooked, and what for.
#pragma once

#include "hooks/calls/gl_rules.h"

#pragma GCC visibility push(hidden)

// False if no rule can apply to a function of that name. Safe anywhere.
bool rules_may_want(const char *name);
// While the modules are held. `caller` is NULL for a pointer hook, and `callee` is NULL if no
// module defines the function yet.
struct verdict rules_judge(const char *name, const struct loaded *caller,
                           const struct loaded *callee);
// For a function that the layer or a lookup of Vulkan's gives.
struct verdict rules_judge_vulkan(const char *name);

extern const struct signatures libc_signatures;

#pragma GCC visibility pop
