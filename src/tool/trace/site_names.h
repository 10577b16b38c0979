// How users name a site.
#pragma once

#include "trace/rows.h"

#include <stdbool.h>
#include <string.h>

// A C++ function goes without its parameters too.
static inline bool site_has_name(const struct trace_site *site, const char *name) {
    size_t length = strlen(name);
    return strncmp(site->name, name, length) == 0 &&
           (!site->name[length] || site->name[length] == '(');
}
