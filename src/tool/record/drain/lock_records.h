// What a program reports of its waits for locks, and of their releases.
#pragma once

#include "trace/writer.h"

struct record;
struct stream;

// What a thread has begun and not ended; a row's `thread` is 0 if there is none.
struct open_waits {
    struct trace_lock_wait lock;
    bool is_marked;              // the program has named that lock
    uint64_t placed_lock, place; // the last lock that was said to be a variable, and its frame
};

void lock_records_take(struct stream *stream, const struct record *record);
// The site that names the variable there, if the thread has just said that it is one; or 0.
uint32_t lock_records_variable_at(struct stream *stream, uint64_t address);
// Writes what is still open, as unfinished at `end_ns`.
void lock_records_write_open(const struct stream *stream, struct trace_writer *writer,
                             int64_t end_ns);
