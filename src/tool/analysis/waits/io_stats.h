// The reads and writes of each file, pipe and peer.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

struct io_stat {
    const char *name;
    enum trace_wait_kind kind;
    int64_t total_ns;   // in its calls
    int64_t awaited_ns; // besides, in poll() and the like, until it was ready
    int64_t read_bytes, written_bytes;
    uint64_t calls;
    int64_t longest_ns, longest_start_ns;
    uint32_t longest_thread;
};

struct io_stats {
    struct io_stat *items; // release with ARRAY_FREE()
    size_t count, capacity;
};

struct io_stats io_stats_compute(struct trace *trace, const struct trace_filter *filter);
// "file", "pipe" or "socket", as SQL has them; or NULL.
const char *io_kind_name(enum trace_wait_kind kind);
