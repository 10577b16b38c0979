// V8's CPU profiles: a .cpuprofile, and the events Profile, ProfileChunk and CpuProfile.
//
// A chunk is what one event or file holds: nodes of the call tree, samples that name nodes, and the
// time from each sample's predecessor. Events come in any order, so all are held until the end.
#pragma once

#include "convert/import/chrome_event.h"
#include "convert/import/frame_tree.h"
#include "convert/import/json_places.h"

#define V8_NO_TIME INT64_MIN // in place of one that is no number

struct v8_node {
    struct import_frame frame;
    uint64_t id, parent;
    size_t enclosing; // the number of the node in whose "children" it stands whole, or 0
};

struct v8_child {
    uint64_t id;
    size_t parent; // a node's number, from 1
};

// Positions in the arrays of struct v8_profiles.
struct v8_marks {
    size_t nodes, children, samples, times, lines;
};

struct v8_chunk {
    uint64_t profile; // the same in all its chunks
    int64_t time_ns;  // of the event
    int64_t start_ns;
    struct v8_marks first, end;
    uint32_t thread, position;
    bool starts_profile, has_start;
    bool has_whole_times; // in place of differences
};

// Zero-initialised it is empty.
struct v8_profiles {
    ARRAY(struct v8_chunk) chunks;
    ARRAY(struct v8_node) nodes;
    ARRAY(struct v8_child) children;
    ARRAY(uint64_t) samples;
    ARRAY(int64_t) times;
    ARRAY(uint32_t) lines;
    struct v8_chunk open; // only the end of its event tells whether it is one
    size_t open_node;     // its number, or 0
};

// Gathering, in v8_chunks.c.
void v8_profiles_value(struct v8_profiles *profiles, struct importer *importer,
                       enum json_place place, const char *text, size_t length);
void v8_profiles_open_node(struct v8_profiles *profiles, struct importer *importer);
void v8_profiles_close_node(struct v8_profiles *profiles);
void v8_profiles_start_event(struct v8_profiles *profiles);
// Each gives false if what was read since then is no chunk.
bool v8_profiles_take_event(struct v8_profiles *profiles, struct importer *importer,
                            const struct chrome_event *event);
bool v8_profiles_take_file(struct v8_profiles *profiles, struct importer *importer);
void v8_profiles_free(struct v8_profiles *profiles);

// Joins the chunks, in v8_samples.c.
void v8_profiles_finish(struct v8_profiles *profiles, struct importer *importer);
