// The fibers of one process, and which thread runs which. Steps must come in the order of time.
//
// A fiber is a stream without a slot, so its zones nest by the same rules as a thread's. Only for
// the drain's thread, while no stream is being read.
#pragma once

#include "record/drain/records.h"

enum { FIBER_MOST_NESTED = 32 };

struct fiber_runner {
    struct task_binding task;
    struct wire_image image;
    struct fiber *entered[FIBER_MOST_NESTED]; // the last one runs
    uint32_t depth;
    int64_t since_ns; // the start of its run, or the end of its last
};

// Zero-initialised but for `context` it is empty.
struct fibers {
    struct stream_context *context;
    ARRAY(struct fiber *) all, unflushed;
    struct map by_id, idle_by_name;
};

// Whether a fiber that is entered goes on top of the running one, rather than in its place.
static inline bool fiber_step_nests(uint64_t step, uint32_t depth) {
    return !depth || (step == WIRE_FIBER_ENTER && depth < FIBER_MOST_NESTED);
}

void fibers_enter(struct fibers *fibers, struct fiber_runner *runner, const struct record *record,
                  const char *name, int64_t time_ns);
void fibers_leave(struct fibers *fibers, struct fiber_runner *runner, int64_t time_ns);
void fibers_leave_all(struct fibers *fibers, struct fiber_runner *runner, int64_t time_ns);
void fibers_end(struct fibers *fibers, uint64_t id, int64_t time_ns);

// NULL outside a fiber.
struct stream *fiber_runner_stream(const struct fiber_runner *runner);
// The same, ready for events from `ticks` on. The runner must be in a fiber.
struct stream *fibers_stream_at(struct fibers *fibers, struct fiber_runner *runner, uint64_t ticks);
// Adds what the running fiber's track has grown by to the relay's `buffered_bytes`.
void fibers_count_buffer(struct fibers *fibers, struct fiber_runner *runner);

void fibers_flush(struct fibers *fibers);
// Gives the runs that go on to another writer.
void fibers_write_open(const struct fibers *fibers, struct trace_writer *writer, int64_t end_ns);
void fibers_close(struct fibers *fibers, int64_t end_ns);
