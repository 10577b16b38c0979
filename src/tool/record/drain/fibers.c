#include "record/drain/fibers.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/drain/nesting.h"

// A program may give each fiber a name of its own, and then no track is ever used again.
enum { MOST_IDLE_NAMES = 4096 };

// It outlives the program's fiber and serves the next of that name, so that a million short
// coroutines need only as many tracks as there were at a time.
struct fiber {
    struct stream stream;
    struct trace_thread row; // owns its name
    uint64_t id;
    uint64_t dropped_changes;    // in its process, when it was last entered
    struct fiber_runner *runner; // whose run is still to be written
    uint32_t entries;            // how many runners have entered it and not left
    bool has_run, has_ended, is_unflushed;
    struct fiber *next_idle;
};

static uint64_t key_of(const char *name) {
    return wire_checksum(WIRE_CHECKSUM_START, name, strlen(name));
}

static struct fiber *running(const struct fiber_runner *runner) {
    return runner->depth ? runner->entered[runner->depth - 1] : NULL;
}

static struct fiber *take_idle(struct fibers *fibers, const char *name) {
    uint64_t key = key_of(name);
    struct fiber *fiber = map_get_pointer(&fibers->idle_by_name, key);
    if (!fiber || strcmp(fiber->row.name, name) != 0)
        return NULL;
    if (fiber->next_idle)
        map_put(&fibers->idle_by_name, key, (uintptr_t)fiber->next_idle);
    else
        map_remove(&fibers->idle_by_name, key);
    return fiber;
}

static struct fiber *add_fiber(struct fibers *fibers, const struct fiber_runner *runner,
                               const char *name, int64_t time_ns) {
    struct fiber *fiber = memory_zeroed(1, sizeof *fiber);
    fiber->row = (struct trace_thread){.id = images_new_fiber(fibers->context->tasks),
                                       .process = runner->task.process,
                                       .start_ns = time_ns,
                                       .name = string_copy(name),
                                       .is_fiber = 1};
    trace_writer_add(fibers->context->writer, TRACE_THREADS, &fiber->row);
    fiber->stream.context = fibers->context;
    fiber->stream.task = (struct task_binding){runner->task.process, fiber->row.id};
    // Like the first thread of a forked child, it may end zones that began in the parent.
    fiber->stream.identity =
        (struct wire_identity){.image = runner->image, .tid = runner->image.pid};
    ARRAY_PUSH(&fibers->all, fiber);
    return fiber;
}

static struct fiber *fiber_of(struct fibers *fibers, const struct fiber_runner *runner, uint64_t id,
                              const char *name, int64_t time_ns) {
    struct fiber *fiber = map_get_pointer(&fibers->by_id, id);
    if (fiber)
        return fiber;
    fiber = take_idle(fibers, name);
    fiber = fiber ? fiber : add_fiber(fibers, runner, name, time_ns);
    fiber->id = id;
    fiber->has_run = fiber->has_ended = false;
    map_put(&fibers->by_id, id, (uintptr_t)fiber);
    return fiber;
}

static struct stream *stream_at(struct fibers *fibers, struct fiber *fiber, int64_t time_ns) {
    if (!fiber->is_unflushed)
        ARRAY_PUSH(&fibers->unflushed, fiber);
    fiber->is_unflushed = true;
    fiber->stream.time_ns = max_i64(fiber->stream.time_ns, time_ns);
    return &fiber->stream;
}

static void write_run(const struct fiber *fiber, struct trace_writer *writer, int64_t end_ns) {
    const struct fiber_runner *runner = fiber->runner;
    trace_writer_add(writer, TRACE_FIBER_RUNS,
                     &(struct trace_fiber_run){runner->since_ns, runner->task.thread, fiber->row.id,
                                               max_i64(end_ns - runner->since_ns, 0), fiber->id,
                                               !fiber->has_run});
}

static void end_run(struct fibers *fibers, struct fiber *fiber, int64_t time_ns) {
    struct fiber_runner *runner = fiber->runner;
    if (!runner)
        return;
    time_ns = max_i64(time_ns, runner->since_ns);
    write_run(fiber, fibers->context->writer, time_ns);
    fiber->has_run = true;
    runner->since_ns = time_ns;
    fiber->row.end_ns = max_i64(fiber->row.end_ns, time_ns);
    fiber->runner = NULL;
}

static void pause_running(struct fibers *fibers, struct fiber_runner *runner, int64_t time_ns) {
    if (running(runner) && running(runner)->runner == runner)
        end_run(fibers, running(runner), time_ns);
}

// Another thread may say only later that it has left the fiber.
static void start_run(struct fibers *fibers, struct fiber_runner *runner, int64_t time_ns) {
    struct fiber *fiber = running(runner);
    end_run(fibers, fiber, time_ns);
    fiber->runner = runner;
    runner->since_ns = max_i64(runner->since_ns, time_ns);
}

static bool is_idle(const struct fiber *fiber) {
    return fiber->has_ended && !fiber->entries;
}

static void retire_if_done(struct fibers *fibers, struct fiber *fiber, int64_t time_ns) {
    if (!is_idle(fiber))
        return;
    nesting_abandon_all(stream_at(fibers, fiber, time_ns));
    uint64_t key = key_of(fiber->row.name);
    fiber->next_idle = map_get_pointer(&fibers->idle_by_name, key);
    map_put(&fibers->idle_by_name, key, (uintptr_t)fiber);
}

static void pop(struct fibers *fibers, struct fiber_runner *runner, int64_t time_ns) {
    struct fiber *fiber = runner->entered[--runner->depth];
    fiber->entries--;
    retire_if_done(fibers, fiber, time_ns);
}

void fibers_enter(struct fibers *fibers, struct fiber_runner *runner, const struct record *record,
                  const char *name, int64_t time_ns) {
    pause_running(fibers, runner, time_ns);
    if (!fiber_step_nests(record->values[0], runner->depth))
        pop(fibers, runner, time_ns);
    struct fiber *fiber = runner->entered[runner->depth++] =
        fiber_of(fibers, runner, record->wide_value, name, time_ns);
    fiber->entries++;
    // It may have run unseen, and ended its zones.
    if (fiber->dropped_changes != record->values[1])
        nesting_abandon_all(stream_at(fibers, fiber, fiber->row.end_ns));
    fiber->dropped_changes = record->values[1];
    start_run(fibers, runner, time_ns);
}

void fibers_leave(struct fibers *fibers, struct fiber_runner *runner, int64_t time_ns) {
    pause_running(fibers, runner, time_ns);
    pop(fibers, runner, time_ns);
    if (runner->depth)
        start_run(fibers, runner, time_ns);
}

void fibers_leave_all(struct fibers *fibers, struct fiber_runner *runner, int64_t time_ns) {
    pause_running(fibers, runner, time_ns);
    while (runner->depth)
        pop(fibers, runner, time_ns);
}

void fibers_end(struct fibers *fibers, uint64_t id, int64_t time_ns) {
    struct fiber *fiber = (void *)(uintptr_t)map_remove(&fibers->by_id, id);
    if (!fiber)
        return; // it never ran
    fiber->has_ended = true;
    retire_if_done(fibers, fiber, time_ns);
}

struct stream *fiber_runner_stream(const struct fiber_runner *runner) {
    return running(runner) ? &running(runner)->stream : NULL;
}

struct stream *fibers_stream_at(struct fibers *fibers, struct fiber_runner *runner,
                                uint64_t ticks) {
    running(runner)->stream.ticks = ticks;
    return stream_at(fibers, running(runner), clock_ns_at(fibers->context->clock, ticks));
}

void fibers_count_buffer(struct fibers *fibers, struct fiber_runner *runner) {
    struct stream *stream = &running(runner)->stream;
    size_t bytes = stream->track ? zone_track_buffered_bytes(stream->track) : 0;
    fibers->context->relay.buffered_bytes += bytes - stream->buffered_bytes;
    stream->buffered_bytes = bytes;
}

static void close_fiber(struct fibers *fibers, struct fiber *fiber, int64_t end_ns) {
    fiber->row.ended = 1;
    fiber->row.end_ns = max_i64(max_i64(fiber->row.end_ns, fiber->stream.time_ns),
                                fiber->stream.open.count ? end_ns : 0);
    trace_writer_add(fibers->context->writer, TRACE_THREADS, &fiber->row);
    stream_close_zones(&fiber->stream, fiber->row.end_ns);
    trace_writer_retire_id(fibers->context->writer, TRACE_THREADS, fiber->row.id);
    free((char *)fiber->row.name);
    free(fiber);
}

static void close_idle(struct fibers *fibers) {
    size_t kept = 0;
    ARRAY_EACH (fiber, &fibers->all) {
        if (is_idle(*fiber))
            close_fiber(fibers, *fiber, 0);
        else
            fibers->all.items[kept++] = *fiber;
    }
    fibers->all.count = kept;
    map_clear(&fibers->idle_by_name);
}

void fibers_flush(struct fibers *fibers) {
    ARRAY_EACH (fiber, &fibers->unflushed) {
        stream_take_track_counts(&(*fiber)->stream);
        stream_flush(&(*fiber)->stream);
        (*fiber)->stream.buffered_bytes = 0;
        (*fiber)->is_unflushed = false;
    }
    fibers->unflushed.count = 0;
    if (fibers->idle_by_name.count > MOST_IDLE_NAMES)
        close_idle(fibers);
}

void fibers_write_open(const struct fibers *fibers, struct trace_writer *writer, int64_t end_ns) {
    ARRAY_EACH (fiber, &fibers->all)
        if ((*fiber)->runner)
            write_run(*fiber, writer, end_ns);
}

void fibers_close(struct fibers *fibers, int64_t end_ns) {
    ARRAY_EACH (fiber, &fibers->all)
        close_fiber(fibers, *fiber, end_ns);
    ARRAY_FREE(&fibers->all);
    ARRAY_FREE(&fibers->unflushed);
    map_free(&fibers->by_id);
    map_free(&fibers->idle_by_name);
}
