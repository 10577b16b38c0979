// Pairs the beginnings and ends of one process's spans. They must come in the order of time. Only
// for the drain's thread.
#pragma once

#include "record/drain/records.h"

// Zero-initialised but for `context` it is empty.
struct spans {
    struct stream_context *context;
    struct map open; // by a hash of name and id
    struct losses losses;
    size_t count;
    bool may_predate; // some began before a fork or an attach, so their ends are no loss
};

// `name` is a number that is the same for all sites of one name.
void spans_take(struct spans *spans, const struct record *record, uint32_t name, uint32_t thread,
                int64_t time_ns);
void spans_flush(struct spans *spans);
// Gives those that are open to another writer, as never ended.
void spans_write_open(const struct spans *spans, struct trace_writer *writer, int64_t end_ns);
// Writes those that never ended.
void spans_close(struct spans *spans, int64_t end_ns);
