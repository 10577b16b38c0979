// How users name a site or a function: C++ goes without its types too.
#pragma once

#include "trace/rows.h"

#include <stdbool.h>
#include <stddef.h>

// A part of a demangled name. Of "void ns::f<int>(int) const" it is "ns::f<int>".
struct plain_name {
    const char *start;
    size_t length;
    size_t stem_length; // without the template arguments and ABI tags at its end
};

struct plain_name plain_name_of(const char *demangled);
bool function_has_name(const char *demangled, const char *name);

static inline bool site_has_name(const struct trace_site *site, const char *name) {
    return function_has_name(site->name, name);
}

// How much of a function's name is the same from build to build. Which copies of it a compiler
// makes, and how it numbers them, changes with any edit.
size_t lasting_name_length(const char *name);
