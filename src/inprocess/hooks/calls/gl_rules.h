// Which functions are GL's, and what their hooks do.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

struct verdict {
    enum role role;
    bool is_recorded, is_gl, checks_caller;
    const char *signature; // or NULL
};

// Whether it is the name of a GL function, and those are recorded. Safe anywhere.
bool gl_rules_want(const char *name);
// For a function of such a name that is known to be GL's.
struct verdict gl_rules_judge(const char *name);

struct role_of_names {
    enum role role;
    const char *names;
};

// The last of `roles` must match any name.
enum role role_in(const struct role_of_names *roles, const char *name);

// Sorted by name. Each is a name, a space and a signature.
struct signatures {
    const char *const *entries;
    size_t count;
};

extern const struct signatures gl_signatures;

// NULL if there is none of that name.
const char *find_signature(const struct signatures *signatures, const char *name);

#pragma GCC visibility pop
