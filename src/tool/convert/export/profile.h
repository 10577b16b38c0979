// Amounts by call stack, with no time axis: what pprof and folded stacks hold.
#pragma once

#include "base/array.h"
#include "convert/export.h"

enum { PROFILE_MOST_VALUES = 6 };

struct profile_value {
    const char *name, *unit;
};

// An instruction with its inlined frames, or else a zone or a label.
struct place {
    uint32_t location;         // or 0
    struct trace_symbol label; // if there is no location
};

struct profile_node {
    uint32_t caller; // a smaller index, or 0
    uint32_t place;
    uint32_t thread, zone; // of all its samples, where those are kept apart; the zone is a site
    int64_t values[PROFILE_MOST_VALUES];
};

struct profile {
    struct trace *trace;
    struct profile_value values[PROFILE_MOST_VALUES];
    size_t value_count, chosen_value;
    ARRAY(struct place) places;       // from 1
    ARRAY(struct profile_node) nodes; // from 1
};

// Release the profile either way.
bool profile_build(struct profile *profile, struct trace *trace,
                   const struct export_options *options, struct error *error);
void profile_free(struct profile *profile);

// Innermost first.
static inline const struct trace_symbol *place_symbols(const struct profile *profile,
                                                       const struct place *place, size_t *count) {
    *count = 1;
    return place->location ? trace_symbols(profile->trace, place->location, count) : &place->label;
}

void pprof_write(const struct profile *profile, FILE *file);
void folded_write(const struct profile *profile, const struct export_options *options, FILE *file);
