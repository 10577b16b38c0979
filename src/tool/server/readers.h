// Lends out open copies of the trace, each to one request at a time, so that a slow statistic never
// holds up the timeline. A copy is opened again once the file is seen to have changed.
//
// Safe to call from any thread, except open and close. A reader and all that it keeps are the
// borrower's alone until it is given back.
#pragma once

#include "analysis/frame_view.h"
#include "analysis/trees/call_tree.h"
#include "server/timeline/layer_outlines.h"

#include <stdatomic.h>

// The first two each have a copy of their own, since they keep outlines.
enum reader_kind { READER_OF_TRACKS, READER_OF_PLOTS, READER_OF_ANYTHING };

// The last call tree that was asked for. Focusing, searching and resizing all want it again.
struct kept_profile {
    char *question; // or NULL
    struct call_tree tree;
};

void kept_profile_free(struct kept_profile *profile);

struct reader {
    struct trace *trace;
    struct layer_outlines layers;
    struct kept_profile profile;
    uint64_t version; // of the file, when it was opened
    char *view_name;  // likewise
    bool is_lent;
};

// A request that holds a reader or waits for one. It is given up when one with the same channel and
// a later turn arrives, or at its deadline: the trace then reads as if it ended there.
// The caller owns it, and it stays in place from readers_take() to readers_give_back().
struct job {
    const char *channel; // or ""
    int64_t turn;
    struct frame_view view;
    const char *view_name;     // equal for equal views, and "" for the default
    int64_t deadline_ns;       // 0 for none
    atomic_bool is_superseded; // other threads set it; it publishes nothing
    bool is_overdue;
    struct job *next;
};

struct readers;

// Fails if the file is no trace.
struct readers *readers_open(const char *path, struct error *error);
// Gives up all jobs, waits for their end, and refuses later ones.
void readers_interrupt(struct readers *readers);
void readers_close(struct readers *readers);

// Looks at the file, and returns a number that grows when it changes.
uint64_t readers_refresh(struct readers *readers);
// Gives up the channel's jobs of earlier turns, also those that have yet to arrive.
void readers_stop(struct readers *readers, const char *channel, int64_t turn);
// Waits for a reader. NULL if the job is given up first, the file cannot be opened any more, or the
// server is stopping.
struct reader *readers_take(struct readers *readers, enum reader_kind kind, struct job *job,
                            struct error *error);
void readers_give_back(struct readers *readers, struct reader *reader, struct job *job);

// Makes that trace stop reading once the job is given up.
void job_watch(struct job *job, struct trace *trace);
void job_limit(struct job *job, int64_t duration_ns);
