// Where each thread waits over the whole trace, and where it works meanwhile: the evidence by which
// idleness.c decides.
//
// Glossary
//   point    a blocking call with its calling line and the names of its callers
//   usage   one thread's waits at one point
//   branch  the part of a point's path from some depth on
#pragma once

#include "analysis/waits/blocking_call.h"
#include "analysis/waits/name_paths.h"

enum { RECURRING_WAITS = 3 };

struct point {
    struct blocking_call call;
    uint32_t path, depth; // of its callers
    bool recurs;          // some thread comes back to it again and again
    uint32_t active_threads;
    int64_t woken_ns, woken_by_peers_ns; // a peer waits there too
    // By depth, the CPU time of its threads in samples that share at least that much of its path:
    // between their first and last wait there, and in all. NULL for a call that awaits no work.
    int64_t *work_between_ns, *work_ns;
    // Of a wait for input: by depth, the CPU time under that function's earlier and later lines.
    int64_t (*work_around_ns)[2];
};

struct usage {
    uint32_t point;
    bool is_open; // its last wait never ended
    uint64_t count;
    int64_t first_ns, last_ns, blocked_ns;
};

struct thread_usages {
    ARRAY(struct usage) usages;
    size_t telling;     // so many come first: the longest of those that may await work
    int64_t blocked_ns; // in waits that have a stack
    int64_t running_ns;
    uint64_t events; // blocking waits and samples
    uint32_t last_sample_stack;
    bool has_marks; // zones or fibers
};

struct wait_points {
    struct name_paths paths;
    ARRAY(struct point) points;
    struct map points_by_stack, points_by_key, calls, usage_numbers, sides;
    struct thread_usages *threads; // by id
    size_t thread_count;
    uint32_t active_threads;
    int64_t running_ns;
};

struct wait_points wait_points_gather(struct trace *trace);
void wait_points_free(struct wait_points *evidence);
// The number of the point of a wait's stack.
uint32_t wait_points_number_of(struct wait_points *evidence, uint32_t stack);
