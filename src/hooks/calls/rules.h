// Which functions are hooked, and what for.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

struct verdict {
    enum role role;
    bool is_recorded, is_gl, checks_caller;
    const char *signature; // or NULL
};

// False if no rule can apply to a function of that name. Safe anywhere.
bool rules_may_want(const char *name);
// While the modules are held. `caller` is NULL for a pointer hook, and `callee` is NULL if no
// module defines the function yet.
struct verdict rules_judge(const char *name, const struct loaded *caller,
                           const struct loaded *callee);
// For a hook that `checks_caller`. Safe anywhere.
bool rules_admit_caller(const struct hook *hook, uint64_t return_address);

// Sorted by name. Each is a name, a space and a signature.
struct signatures {
    const char *const *entries;
    size_t count;
};

extern const struct signatures libc_signatures, gl_signatures;

#pragma GCC visibility pop
