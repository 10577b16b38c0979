// Why one frame or zone took longer than another: what each was made of, and the differences.
#pragma once

#include "analysis/frames/frame_contents.h"
#include "analysis/trees/call_tree.h"

// Each kind looks at the same time from another side, so only amounts of one kind add up.
enum factor_kind {
    FACTOR_ZONE,       // self time of the zones on its thread; no name for the time outside them
    FACTOR_OTHER_ZONE, // the same on the other threads of a frame's process
    FACTOR_WAIT,       // its thread's time blocked in a call, preempted, or stalled by the recorder
    FACTOR_LOCK, // its thread's waits for a lock, by the lock's name or else the waiting function
    FACTOR_CALL, // self time of its thread's library calls
    FACTOR_FUNCTION,   // CPU time that samples found in a function
    FACTOR_ALLOCATION, // bytes, by the function that allocated them
    FACTOR_KINDS
};

const char *factor_kind_name(enum factor_kind kind);

// Of a lock, during the longest of the waits for it.
struct holding {
    int64_t wait_ns;
    uint32_t thread;      // or 0
    const char *function; // that took the lock, or else released it; or NULL
    const char *file;
    uint32_t line;
};

// Where to look at a factor: an event, or for functions and allocations a place in the code.
struct evidence {
    struct instance event;
    const char *file; // may be NULL
    uint32_t line, module;
};

struct factor {
    enum factor_kind kind;
    const char *name;
    struct cost cost;
    struct holding holding;
    struct evidence evidence;
};

// A frame, or a zone described like one. Zero-initialised but for the first two it is unmeasured.
struct stretch {
    struct frame span;
    bool is_frame;   // then the work of the process's other threads counts too
    uint32_t runner; // the thread behind the span's
    ARRAY(struct factor) factors;
    struct map name_numbers, factor_numbers;
};

// Looks only at the filter's threads. Several at once share one pass over the waits and the heap.
void stretches_measure(struct trace *trace, const struct trace_filter *filter,
                       struct stretch *stretches, size_t count);
void stretches_free(struct stretch *stretches, size_t count);

struct difference {
    enum factor_kind kind;
    const char *name;
    struct cost own, median;
    struct holding holding;   // in its own stretch
    struct evidence evidence; // there too, or else in the median one
};

struct differences {
    struct difference *items;
    size_t count, capacity;
};

// By kind, then the largest first, whatever its sign. Release with ARRAY_FREE().
struct differences stretches_compare(const struct stretch *own, const struct stretch *median);
