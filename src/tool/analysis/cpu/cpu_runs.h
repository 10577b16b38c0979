// Which thread ran on which CPU, and who took a CPU from whom. A run is the time between two waits
// of a thread, on the CPU that the first of them names.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

// Of a run that was under way when the recording began.
#define CPU_UNKNOWN UINT32_MAX

struct cpu_run {
    int64_t start_ns, end_ns;
    uint32_t thread, cpu;
    // The thread that had to leave the CPU for this one, and that for which this one had to. They
    // are 0 for a task outside the recording too.
    uint32_t displaced, displaced_by;
    bool is_preempted; // at its end the thread could have gone on
};

struct cpu_runs {
    struct cpu_run *items;
    size_t count, capacity;
};

// Visits the runs that start in the filter's range and end before `horizon_ns`, or with their
// thread. They lack the two other threads, and only each thread's come in order.
void cpu_runs_walk(struct trace *trace, const struct trace_filter *filter, int64_t horizon_ns,
                   void (*visit)(void *context, const struct cpu_run *run), void *context);

// The same in steps, for a caller that reads the rows anyway. The filter must outlast it.
struct run_finder;
struct run_finder *run_finder_create(const struct trace *trace, const struct trace_filter *filter,
                                     void (*visit)(void *context, const struct cpu_run *run),
                                     void *context);
// A wait is written when it ends, so in a growing trace only samples show that a run goes on.
void run_finder_add_sample(struct run_finder *finder, const struct trace_sample *sample);
// As trace_rows_open_touching() gives them.
void run_finder_add_wait(struct run_finder *finder, const struct trace_wait *wait);
// Frees it.
void run_finder_finish(struct run_finder *finder, int64_t horizon_ns);

// At least the runs that touch the range, by CPU and time. Release them with ARRAY_FREE().
struct cpu_runs cpu_runs_load(struct trace *trace, int64_t from_ns, int64_t to_ns);
