// What each process and each program took, and how many CPUs were busy over time.
#pragma once

#include "analysis/path/lifetimes.h"
#include "base/interner.h"

enum { PARALLELISM_CELLS = 60 };

// A process with all its execs, under the id of its last image.
struct process_time {
    int64_t start_ns, end_ns;
    int64_t cpu_ns, tree_cpu_ns;                // the latter with its descendants
    uint32_t parent, first_child, next_sibling; // in order of start; 0 is the parent of the roots
    bool is_selected;
};

struct program_time {
    const char *name;
    uint64_t count;
    int64_t cpu_ns, wall_ns, longest_ns;
    uint32_t longest_process;
};

struct process_times {
    struct process_time *processes;      // by id
    ARRAY(struct program_time) programs; // the most CPU time first
    uint64_t count;
    int64_t from_ns, to_ns;
    int64_t busy_ns[PARALLELISM_CELLS];
    struct interner names;
};

// CPU time is that between context switches, or without those that of samples.
struct process_times process_times_compute(struct trace *trace, const struct trace_filter *filter);
void process_times_free(struct process_times *times);

static inline int64_t parallelism_cell_ns(const struct process_times *times) {
    return (times->to_ns - times->from_ns) / PARALLELISM_CELLS + 1;
}
