// Where each thread waits over the whole trace, and where it works meanwhile: the evidence by which
// idleness.c decides.
//
// Glossary
//   spot    a blocking call with its calling line and the names of its callers
//   habit   one thread's waits at one spot
//   branch  the part of a spot's path from some depth on
#pragma once

#include "analysis/waits/blocking_call.h"
#include "analysis/waits/name_paths.h"

struct spot {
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

struct habit {
    uint32_t spot;
    bool is_open; // its last wait never ended
    uint64_t count;
    int64_t first_ns, last_ns, blocked_ns;
};

struct thread_habits {
    ARRAY(struct habit) habits;
    size_t telling;     // so many come first: the longest of those that may await work
    int64_t blocked_ns; // in waits that have a stack
    int64_t running_ns;
    uint64_t events; // blocking waits and samples
    bool has_marks;  // zones or fibers
};

struct habits {
    struct name_paths paths;
    ARRAY(struct spot) spots;
    struct map spots_by_stack, spots_by_key, calls, habit_numbers, sides;
    struct thread_habits *threads; // by id
    size_t thread_count;
    uint32_t active_threads;
    int64_t running_ns;
};

struct habits habits_gather(struct trace *trace);
void habits_free(struct habits *habits);
// The number of the spot of a wait's stack.
uint32_t habits_spot_of(struct habits *habits, uint32_t stack);
