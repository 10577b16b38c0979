// Finds the zones that lie inside another of the same name.
#pragma once

#include "base/map.h"
#include "trace/zones/zone_codec.h"

// Zero-initialised it is ready.
struct reentries {
    struct map numbers_by_name;
    ARRAY(uint32_t) numbers_by_site; // of its name, from 1; 0 until it is needed
    ARRAY(uint32_t) open_by_number;  // how many zones of that name are on the path
    ARRAY(uint32_t) path;            // of numbers
};

// A small number that all sites of one name share. `site` may be any value.
uint32_t reentries_name_number(struct reentries *reentries, const struct trace *trace,
                               uint32_t site);
// Sets `is_reentered` in zones that ended one after the other. `around` are those that are open
// after the last, outermost first.
void reentries_mark(struct reentries *reentries, const struct trace *trace,
                    struct trace_zone *zones, size_t count, const struct open_zone *around);
void reentries_free(struct reentries *reentries);
