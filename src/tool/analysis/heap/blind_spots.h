// The processes of a recording with --heap whose allocations it could not see, or not all.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct blind_spot {
    const struct trace_process *process; // NULL where only a note tells of it
    const char *why;
};

struct blind_spots {
    struct blind_spot *items; // release with ARRAY_FREE()
    size_t count, capacity;
};

struct blind_spots blind_spots_find(const struct trace *trace);
bool has_blind_spots(const struct trace *trace);
