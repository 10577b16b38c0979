// The newest part of a recording, in memory. It takes the blocks of a writer that has no file.
//
// Events are dropped by age, and definitions stay. A snapshot shares the ring's blocks, so taking
// one is quick, and it can be saved on another thread. All else is for one thread at a time, while
// none of the writer's zone tracks is in use.
#pragma once

#include "trace/cut.h"
#include "trace/zones.h"

struct ring;
struct snapshot;

// Sees what comes into the ring. `zones` may be NULL.
struct ring_watcher {
    // Of processes, threads, sites, frame marks and spans.
    void (*row)(void *context, enum trace_table table, const void *row);
    void (*zones)(void *context, const struct trace_zone *zones, size_t count);
    void *context;
};

// `bytes` is about how much it will be left to keep.
struct ring *ring_create(struct trace_writer *writer, uint64_t bytes, struct ring_watcher watcher);
// After the last snapshot has been saved.
void ring_destroy(struct ring *ring);

// Flushes the writer and takes its blocks. Later ones will have little from before `read_ns`.
void ring_collect(struct ring *ring, int64_t read_ns, int64_t now_ns);
// Drops what is needed only for times before that.
void ring_drop_before(struct ring *ring, int64_t time_ns);
// From when on nothing has been dropped.
int64_t ring_horizon_ns(const struct ring *ring);
// Safe from any thread.
uint64_t ring_size(const struct ring *ring);

// The earliest start, or the latest end, of a range that has about that many bytes.
int64_t ring_reach_back(const struct ring *ring, int64_t to_ns, uint64_t bytes);
int64_t ring_reach_forth(const struct ring *ring, int64_t from_ns, uint64_t bytes);

// Takes the events, and closes `unfinished`: a writer without a file that has been given what is
// still under way at `now_ns`. Open zones are added here.
struct snapshot *ring_snapshot(struct ring *ring, struct trace_writer *unfinished, int64_t now_ns);
// Adds the definitions, which may be put off until symbols have come.
void ring_complete(struct ring *ring, struct snapshot *snapshot);
// Cuts the range out of a completed snapshot, and frees that. With no writer it only frees it.
// A period leaves the losses outside it to the others.
struct cut_counts snapshot_save(struct snapshot *snapshot, int64_t from_ns, int64_t to_ns,
                                bool is_period, struct trace_writer *writer);
