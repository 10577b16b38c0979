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
bool site_has_name(const struct trace_site *site, const char *name);
