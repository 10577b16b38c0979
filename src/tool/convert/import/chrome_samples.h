// The samples of the Trace Event Format: events of phase P and the list "samples". Their frames are
// in "stackFrames", which may come last, so they are held until the end.
#pragma once

#include "convert/import/chrome_event.h"
#include "convert/import/frame_tree.h"
#include "convert/import/json_places.h"

struct chrome_sample {
    int64_t time_ns, weight;
    uint64_t frame;
    uint32_t thread;
    bool lacks_process; // then `thread` is an id in `lone_tids`
};

// Zero-initialised it is empty.
struct chrome_samples {
    ARRAY(struct chrome_sample) samples;
    struct frame_tree tree;
    struct interner lone_tids;
    const char *event; // that the first listed sample names
    bool has_weights;  // other than 1

    // What is being read.
    struct frame_node frame;
    struct {
        struct chrome_sample sample;
        const char *pid, *tid, *event;
        bool has_time;
    } listed;
    struct bytes stack; // the strings of an event's "stack"
};

void chrome_samples_value(struct chrome_samples *samples, struct importer *importer,
                          enum json_place place, const char *text, size_t length);
void chrome_samples_start_frame(struct chrome_samples *samples, const char *id, size_t length);
void chrome_samples_end_frame(struct chrome_samples *samples, struct importer *importer);
void chrome_samples_start_sample(struct chrome_samples *samples);
void chrome_samples_end_sample(struct chrome_samples *samples, struct importer *importer);
void chrome_samples_start_event(struct chrome_samples *samples);
void chrome_samples_take_event(struct chrome_samples *samples, struct importer *importer,
                               const struct chrome_event *event);
void chrome_samples_finish(struct chrome_samples *samples, struct importer *importer);
void chrome_samples_free(struct chrome_samples *samples);
