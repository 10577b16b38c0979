// What a program reports of its own waits and CPU time: locks, blocking calls and timer samples.
#pragma once

#include "trace/writer.h"

struct record;
struct stream;

// What a thread has begun and not ended; a row's `thread` is 0 if there is none.
struct open_waits {
    struct trace_lock_wait lock;
    struct trace_blocking_call call;
    bool is_marked;              // the program has named that lock
    uint64_t placed_lock, place; // the last lock that was said to be a variable, and its frame
};

void wait_records_take(struct stream *stream, const struct record *record);
// Writes what is still open, as unfinished at `end_ns`.
void wait_records_write_open(const struct stream *stream, struct trace_writer *writer,
                             int64_t end_ns);
