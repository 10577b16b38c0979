// What a new trace may take the place of.
#pragma once

#include "base/error.h"

enum occupant {
    OCCUPANT_NONE, // or an empty file
    OCCUPANT_TRACE,
    OCCUPANT_OTHER,
    OCCUPANT_UNREADABLE, // errno says why
};

enum occupant occupant_of(const char *path);

// True if `path` is free, or has a trace that nothing is writing and that can be kept as FILE.old
// at no cost but an older trace. The error says which file is in the way.
bool trace_may_replace(const char *path, struct error *error);
