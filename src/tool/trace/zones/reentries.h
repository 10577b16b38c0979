// Finds the zones that lie inside another of the same name.
#pragma once

#include "trace/zones/zone_codec.h"

// Zero-initialised it is ready.
struct reentries {
    ARRAY(uint64_t) open_names; // a bit for each that is on the path, by its first site
    ARRAY(uint32_t) path;       // such a site plus 1, or 0 where the name was on it already
};

// Sets `is_reentered` in zones that ended one after the other. `around` are those that are open
// after the last, outermost first.
void reentries_mark(struct reentries *reentries, const struct trace *trace,
                    struct trace_zone *zones, size_t count, const struct open_zone *around);
void reentries_free(struct reentries *reentries);
