// Copies a range of time into a trace of its own, with only the definitions that it needs.
#pragma once

#include "trace/reader.h"
#include "trace/writer.h"

struct cut_counts {
    int64_t dur_ns; // the end of the new trace
    uint64_t zones, samples, allocations, other_events;
    uint64_t shortened_zones; // that began before the range or went on after it
};

// `from_ns` becomes time 0, and must not be past the trace's end; `to_ns` may be. Whatever reaches
// beyond the range is shortened to it. The caller closes the writer.
struct cut_counts trace_cut(struct trace *trace, int64_t from_ns, int64_t to_ns,
                            struct trace_writer *writer);

// Writes cuts of successive traces as one. What goes on from one period into the next is one event
// again, and its threads and processes are the same.
struct trace_join;

struct join_part {
    struct trace *trace;
    int64_t from_ns, to_ns; // as above
    int64_t start_ns;       // in the new trace; not before the end of the previous part
    bool goes_on;           // in the next part, which starts where this ends
    bool is_last;
    const bool *threads; // by id, those to keep; or NULL for all
};

struct trace_join *trace_join_start(struct trace_writer *writer);
void trace_join_add(struct trace_join *join, const struct join_part *part);
// Frees it, and returns the end of the new trace. The caller closes the writer.
int64_t trace_join_finish(struct trace_join *join);

// Writes whole traces side by side, as one.
struct merge_part {
    struct trace *trace;
    const char *name;
    uint32_t host;    // an index of the hosts
    int64_t start_ns; // in the new trace
};

// The hosts have the ids from 1. The caller closes the writer.
struct cut_counts trace_merge(const struct merge_part *parts, size_t count,
                              const struct trace_host *hosts, size_t host_count,
                              struct trace_writer *writer);
