// Writes a trace with exactly the contents that a test needs, and opens it.
#pragma once

#include "base/array.h"
#include "base/memory.h"
#include "trace/zone_writer.h"
#include "trace/zones.h"
#include "unit.h"

#include <string.h>
#include <unistd.h>

struct sketch {
    char path[32];
    struct trace_writer *writer;
    uint32_t processes, threads, sites, stacks;
    ARRAY(struct zone_track *) tracks; // by thread - 1
};

static inline struct sketch sketch_start(void) {
    struct sketch sketch = {.path = "sketch-XXXXXX"};
    FILE *file = fdopen(mkstemp(sketch.path), "w+");
    assert_non_null(file);
    sketch.writer = trace_writer_open(file, "sketch");
    trace_writer_add(sketch.writer, TRACE_MODULES,
                     &(struct trace_module){1, "/bin/app", "ab12", "", 0, 0});
    return sketch;
}

#define SKETCH_ADD(sketch, table, type, ...)                                                       \
    trace_writer_add((sketch)->writer, table, &(struct type){__VA_ARGS__})

static inline uint32_t sketch_process(struct sketch *sketch, enum trace_ending ending,
                                      uint32_t status) {
    uint32_t id = ++sketch->processes;
    SKETCH_ADD(sketch, TRACE_PROCESSES, trace_process, .id = id, .pid = 100 + id, .parent = id - 1,
               .ending = ending, .status = status, .command = "app");
    return id;
}

// In the latest process.
static inline uint32_t sketch_thread(struct sketch *sketch, const char *name) {
    uint32_t id = ++sketch->threads;
    uint32_t process =
        sketch->processes ? sketch->processes : sketch_process(sketch, TRACE_EXITED, 0);
    SKETCH_ADD(sketch, TRACE_THREADS, trace_thread, .id = id, .process = process, .tid = 1000 + id,
               .name = name);
    ARRAY_PUSH(&sketch->tracks, zone_track_open(sketch->writer, id));
    return id;
}

static inline uint32_t sketch_site(struct sketch *sketch, const char *name) {
    uint32_t id = ++sketch->sites;
    SKETCH_ADD(sketch, TRACE_SITES, trace_site, .id = id, .line = id, .name = name,
               .file = "app.c");
    return id;
}

static inline void sketch_begin(struct sketch *sketch, uint32_t thread, uint32_t site,
                                int64_t time_ns) {
    zone_track_append(sketch->tracks.items[thread - 1], &(struct zone_event){time_ns, site}, 1);
}

static inline void sketch_end(struct sketch *sketch, uint32_t thread, int64_t time_ns) {
    sketch_begin(sketch, thread, 0, time_ns);
}

static inline void sketch_zone(struct sketch *sketch, uint32_t thread, uint32_t site,
                               int64_t start_ns, int64_t end_ns) {
    sketch_begin(sketch, thread, site, start_ns);
    sketch_end(sketch, thread, end_ns);
}

// A call of `function` from the stack `caller`, now inside `inlined` unless that is NULL.
static inline uint32_t sketch_call(struct sketch *sketch, uint32_t caller, const char *function,
                                   const char *inlined) {
    uint32_t id = ++sketch->stacks;
    SKETCH_ADD(sketch, TRACE_LOCATIONS, trace_location, id, 1, id * 16);
    if (inlined)
        SKETCH_ADD(sketch, TRACE_SYMBOLS, trace_symbol, id, 0, 1, id, inlined, "app.h");
    SKETCH_ADD(sketch, TRACE_SYMBOLS, trace_symbol, id, inlined != NULL, 0, id, function, "app.c");
    SKETCH_ADD(sketch, TRACE_STACKS, trace_stack, id, caller, id);
    return id;
}

enum { SKETCH_SAMPLE_NS = 1000 };

static inline void sketch_sample(struct sketch *sketch, uint32_t thread, uint32_t stack,
                                 int64_t time_ns) {
    SKETCH_ADD(sketch, TRACE_SAMPLES, trace_sample, .time_ns = time_ns, .thread = thread,
               .stack = stack, .complete = 1, .weight_ns = SKETCH_SAMPLE_NS);
}

// Leaves the file at `path`.
static inline void sketch_close(struct sketch *sketch, int64_t end_ns) {
    ARRAY_EACH (track, &sketch->tracks)
        zone_track_close(*track, end_ns);
    ARRAY_FREE(&sketch->tracks);
    struct error error;
    assert_true(trace_writer_close(sketch->writer, end_ns, &error));
}

static inline struct trace *sketch_open(const struct sketch *sketch) {
    struct error error;
    struct trace *trace = trace_open(sketch->path, &error);
    assert_non_null(trace);
    unlink(sketch->path);
    return trace;
}

static inline struct trace *sketch_finish(struct sketch *sketch, int64_t end_ns) {
    sketch_close(sketch, end_ns);
    return sketch_open(sketch);
}
