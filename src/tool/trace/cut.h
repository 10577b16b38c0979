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
