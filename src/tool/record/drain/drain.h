// The thread that moves events from the shared memory to the trace. What this folder calls the
// drain's thread is, for the last passes, the caller of drain_finish().
#pragma once

#include "record/drain/shared.h"
#include "record/tasks/tasks.h"

struct drain;
struct flight;
struct function_filter;
struct patcher;
struct sampler;
struct stacks;

// All that it points to is borrowed until drain_finish().
struct drain_options {
    struct shared *shared;
    uint32_t taken_sites; // the ids up to that are in use
    struct tick_clock clock;
    struct trace_writer *writer;
    struct tasks *tasks;
    struct stacks *stacks;
    struct sampled_time *sampled; // or NULL
    struct sampler *sampler;      // or NULL
    struct flight *flight;        // or NULL
    struct patcher *patcher;      // or NULL
    const struct function_filter *functions;
    bool counts_resident_memory, splits_resident_memory;
    bool is_frugal;      // it stays on for good
    bool expects_events; // even from a program without marks
};

struct drain_totals {
    uint64_t zones, stalled_ns;
    uint64_t functions, functions_kept; // instrumented ones that ran, and that passed the patterns
};

struct drain *drain_start(const struct drain_options *options, struct error *error);
// Safe from any thread.
uint64_t drain_zone_count(const struct drain *drain);
// Reads all that was written before the call, and frees the drain.
struct drain_totals drain_finish(struct drain *drain);
