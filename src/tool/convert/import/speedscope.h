// speedscope's format: a list of frames, and profiles that are either sampled or evented. The
// frames and each profile's unit may come last, so all is held until the end.
#pragma once

#include "convert/import/importer.h"
#include "convert/import/json_places.h"

#define SCOPE_NO_FRAME UINT32_MAX // in place of an index that is none

struct scope_frame {
    struct import_frame frame;
    uint32_t location, site; // 0 until they are needed
};

// A stack of frames by their indexes. Paths are numbered from 1, and 0 is the empty one.
struct scope_path {
    uint32_t caller, frame, depth;
    uint32_t stack; // in the trace, once the frames are known
};

// A long double keeps the nanoseconds of a time since 1970. What is no number is NAN.
struct scope_event {
    long double at;
    uint32_t frame;
    char type;
};

// Its samples, weights and events start at those positions, and end where the next profile's start.
struct scope_profile {
    long double start, end;
    const char *name, *unit;
    size_t samples, weights, events;
};

// Zero-initialised it is empty.
struct speedscope {
    ARRAY(struct scope_frame) frames;
    ARRAY(struct scope_profile) profiles;
    ARRAY(struct scope_path) paths;
    struct map paths_by_call;
    ARRAY(uint32_t) samples; // paths
    ARRAY(double) weights;
    ARRAY(struct scope_event) events;
    uint32_t active;
};

static inline bool speedscope_is_found(const struct speedscope *file) {
    return file->frames.count && file->profiles.count;
}

// Gathering, in speedscope.c.
void speedscope_open(struct speedscope *file, struct importer *importer, enum json_place place);
void speedscope_value(struct speedscope *file, struct importer *importer, enum json_place place,
                      const char *text, size_t length);
void speedscope_free(struct speedscope *file);

// Makes zones and samples of the profiles, in speedscope_profiles.c.
void speedscope_finish(struct speedscope *file, struct importer *importer);
