// How each process ended, and what the ones that ended badly were doing.
#pragma once

#include "analysis/calls/call_stats.h"
#include "analysis/last_events.h"
#include "base/array.h"
#include "base/units.h"
#include "base/value.h"
#include "trace/reader.h"

// "running", "exited", "killed", "replaced" or "unknown".
const char *ending_name(const struct trace_process *process);
// Null unless the process ended that way.
struct value ending_exit_code(const struct trace_process *process);
struct value ending_signal(const struct trace_process *process);
// "SIGSEGV", "SIGRTMIN+2", or "signal 99".
struct quantity signal_name(uint32_t signal);

enum { ENDING_MESSAGES = 10, ENDING_CALLS = 10 };

// A zone that never ended.
struct open_zone {
    uint32_t thread, site, depth;
    int64_t start_ns, dur_ns;
    char *text; // or NULL
};

// The open zones of one thread, outermost first.
struct open_stack {
    const struct open_zone *zones;
    size_t count;
};

// In the order in which they deserve attention.
enum ending_rank {
    ENDED_BY_SIGNAL,
    ENDED_UNSEEN,
    ENDED_FAILING,
    ENDED_NOT_YET,
    ENDED_IN_ZONE,
    ENDED_WELL
};

struct ending {
    const struct trace_process *process;
    enum ending_rank rank;
    uint32_t thread_count;
    ARRAY(struct open_stack) open_stacks; // the thread that last began such a zone first
    struct last_events messages;          // unless it ended well
    struct last_events calls, open_calls; // those that returned and those that did not, if killed
};

struct endings {
    ARRAY(struct ending) processes; // by rank, then in order of their ids
    ARRAY(struct open_zone) open_zones;
    uint64_t thread_count;
};

// Of the filter's threads and their processes. Its times do not apply. Finding the last calls
// takes a pass over all, so that pass also gives `calls`, as call_stats_compute() would.
struct endings endings_compute(struct trace *trace, const struct trace_filter *filter,
                               struct call_stats *calls);
void endings_free(struct endings *endings);
