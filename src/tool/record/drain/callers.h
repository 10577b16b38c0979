// The threads that make calls. Each has one nesting for the records of its stream and for the hits
// of uprobes, which come another way, and also from threads that have no stream.
#pragma once

#include "base/map.h"

#include <pthread.h>
#include <stdbool.h>

struct stream_context;
struct thread_calls;
struct trace_writer;

// Zero-initialised but for `lock` it is empty.
struct callers {
    pthread_mutex_t lock;
    struct map by_thread;
    struct map sites; // by the number of a uprobe's probe
    uint64_t dropped;
};

// These are safe for a stream that is being read. The calls are its own until it closes them.
struct thread_calls *callers_adopt(struct stream_context *context, uint32_t thread);
// Applies the thread's hits up to that time.
void callers_catch_up(struct stream_context *context, struct thread_calls *calls, int64_t time_ns);
// One site for each name, whether a start comes by a uprobe or not.
uint32_t callers_span_site(struct stream_context *context, uint32_t wire_id);
void callers_close(struct stream_context *context, struct thread_calls *calls, int64_t end_ns);

// The rest is for the drain's thread, while no stream is being read.
// All streams have been read up to that time. Returns how many hits were lost.
uint64_t callers_sweep(struct stream_context *context, int64_t time_ns);
// Gives the calls and spans that are under way to another writer, as unfinished.
void callers_write_open(const struct callers *callers, struct trace_writer *writer, int64_t end_ns);
// All streams must be closed.
void callers_finish(struct stream_context *context);
