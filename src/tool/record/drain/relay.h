// Puts what moves between threads back in order: fibers with their zones, spans and flows.
//
// Streams are read in any order, so a fiber's second run may be seen before its first. Each thread
// therefore queues such records, and they are applied by their stamps once all threads are read.
#pragma once

#include "base/interner.h"
#include "wire/words.h"

#include <pthread.h>

struct record;
struct stream;
struct stream_context;
struct trace_writer;

struct relay {
    pthread_mutex_t lock; // for `queues`, while streams are read
    ARRAY(struct relay_queue *) queues;
    struct map processes;
    struct interner names; // of sites, and by wire id their numbers
    struct map name_numbers;
    size_t buffered_bytes; // in the tracks of fibers
};

// For a record of a fiber, a span or a flow, and any that concerns the zones of a fiber.
void relay_add(struct stream *stream, const struct record *record);
// Takes the begins and ends that `words` starts with, and returns how many there were.
uint32_t relay_add_zones(struct stream *stream, const uint64_t *words, uint32_t count);
// False if the gap concerns only the thread's own zones.
bool relay_take_gap(struct stream *stream, union wire_gap gap);
void relay_close(struct stream *stream, int64_t end_ns);

// The rest is for the drain's thread, while no stream is being read.
// Applies what is stamped before `ticks`, all of which must have been read. True if more is left.
bool relay_merge(struct stream_context *context, uint64_t ticks);
void relay_flush(struct stream_context *context);
// Gives the spans and the runs of fibers that are under way to another writer.
void relay_write_open(const struct relay *relay, struct trace_writer *writer, int64_t end_ns);
// All streams must be closed.
void relay_finish(struct stream_context *context);
