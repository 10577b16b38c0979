#include "record/drain/wait_records.h"

#include "base/numbers.h"
#include "record/drain/records.h"
#include "record/sampling/sampled_time.h"
#include "record/sampling/script_stacks.h"
#include "trace/wait_split.h"

enum {
    SHORTEST_BLOCK_NS = 2000, // a call that returns sooner has not been off the CPU
    LIKELY_BLOCK_NS = 50000,  // without the kernel's word, one that takes longer is taken to have
};

// The stack of the record's code address on top of `caller`.
static uint32_t stack_at_code(struct stream *stream, const struct record *record, uint32_t caller) {
    return record->values[0]
               ? live_stacks_add_frame(&stream->context->stacks, caller, record->values[0],
                                       stream->identity.image.outer_pid)
               : caller;
}

static uint32_t thread_of_tid(struct stream *stream, uint64_t tid) {
    const struct wire_image *image = &stream->identity.image;
    if (!tid || tid > UINT32_MAX || image->flags & WIRE_IMAGE_OWN_NAMESPACE)
        return 0;
    return tasks_thread_at(stream->context->tasks, (struct task_id){image->outer_pid, tid},
                           stream->time_ns);
}

static uint32_t site_of_lock(struct stream *stream, const struct record *record) {
    if (record->wire_id)
        return site_table_id(&stream->context->sites, record->wire_id);
    if (!stream->waits.place || stream->waits.placed_lock != record->values[1])
        return 0;
    return live_stacks_variable_site(&stream->context->stacks, stream->waits.place,
                                     stream->identity.image.outer_pid);
}

static void begin_lock_wait(struct stream *stream, const struct record *record) {
    struct open_waits *waits = &stream->waits;
    // The program has marked this wait, under a name, and now the hook of its mutex does too.
    if (waits->lock.thread && waits->is_marked && !record->wire_id &&
        waits->lock.lock == record->values[1])
        return;
    waits->is_marked = record->wire_id;
    waits->lock = (struct trace_lock_wait){.time_ns = stream->time_ns,
                                           .thread = stream->task.thread,
                                           .site = site_of_lock(stream, record),
                                           .lock = record->values[1],
                                           .stack = record->stack,
                                           .owner = thread_of_tid(stream, record->values[2]),
                                           .taken_at = stack_at_code(stream, record, 0)};
    waits->place = 0;
}

static void write_lock_wait(const struct stream *stream, struct trace_writer *writer,
                            int64_t end_ns, bool acquired) {
    struct trace_lock_wait row = stream->waits.lock;
    row.dur_ns = max_i64(end_ns - row.time_ns, 0);
    row.acquired = acquired;
    if (row.thread)
        trace_writer_add(writer, TRACE_LOCK_WAITS, &row);
}

static void end_lock_wait(struct stream *stream, bool acquired) {
    write_lock_wait(stream, stream->context->writer, stream->time_ns, acquired);
    stream->waits.lock.thread = 0;
}

static void add_lock_release(struct stream *stream, const struct record *record) {
    struct trace_lock_release row = {stream->time_ns, stream->task.thread, record->stack,
                                     record->values[1], stack_at_code(stream, record, 0)};
    trace_writer_add(stream->context->writer, TRACE_LOCK_RELEASES, &row);
}

static void write_call(const struct stream *stream, struct trace_writer *writer, int64_t end_ns,
                       bool ended) {
    struct stream_context *context = stream->context;
    struct trace_blocking_call call = stream->waits.call;
    call.dur_ns = end_ns - call.time_ns;
    if (!call.thread || call.dur_ns < (context->has_switches ? SHORTEST_BLOCK_NS : LIKELY_BLOCK_NS))
        return;
    call.complete = stacks_reaches_entry(context->stacks.stacks, call.stack);
    struct trace_wait wait = {.time_ns = call.time_ns,
                              .thread = call.thread,
                              .dur_ns = call.dur_ns,
                              .ended = ended,
                              .stack = call.stack,
                              .complete = call.complete,
                              .origin = TRACE_WAIT_IS_CALL};
    if (context->has_switches) {
        trace_writer_add(writer, TRACE_BLOCKING_CALLS, &call);
        return;
    }
    struct trace_wait rest;
    bool is_split = wait_split_at_timeout(&wait, call.timeout_ns, &rest);
    trace_writer_add(writer, TRACE_WAITS, &wait);
    if (is_split)
        trace_writer_add(writer, TRACE_WAITS, &rest);
}

static void end_call(struct stream *stream, union wire_timeout timeout) {
    struct trace_blocking_call *call = &stream->waits.call;
    int64_t ns = (int64_t)timeout.ns;
    call->timeout_ns =
        timeout.is_since_deadline ? max_i64(stream->time_ns - ns - call->time_ns, 1) : ns;
    write_call(stream, stream->context->writer, stream->time_ns, true);
    call->thread = 0;
}

// One that is still open was left by a signal handler, a longjmp or a cancellation.
static void begin_call(struct stream *stream, const struct record *record) {
    struct stream_context *context = stream->context;
    if (context->shared->settings.flags & WIRE_CALLS_FOR_SCRIPTS && context->sampled) {
        script_stacks_add_own(sampled_time_scripts(context->sampled), OWN_CALL, stream->task.thread,
                              stream->time_ns, record->stack);
        return;
    }
    end_call(stream, (union wire_timeout){0});
    stream->waits.call =
        (struct trace_blocking_call){.time_ns = stream->time_ns,
                                     .thread = stream->task.thread,
                                     .stack = stack_at_code(stream, record, record->stack)};
}

void wait_records_take(struct stream *stream, const struct record *record) {
    if (record->kind == WIRE_LOCK_WAIT)
        begin_lock_wait(stream, record);
    else if (record->kind == WIRE_LOCK_PLACE)
        stream->waits.place = record->values[0], stream->waits.placed_lock = record->values[1];
    else if (record->kind == WIRE_LOCK_WAIT_END)
        end_lock_wait(stream, record->values[0]);
    else if (record->kind == WIRE_LOCK_RELEASE)
        add_lock_release(stream, record);
    else if (record->kind == WIRE_BLOCKING_CALL)
        begin_call(stream, record);
    else
        end_call(stream, (union wire_timeout){.word = record->values[0]});
}

void wait_records_write_open(const struct stream *stream, struct trace_writer *writer,
                             int64_t end_ns) {
    write_lock_wait(stream, writer, end_ns, false);
    write_call(stream, writer, end_ns, false);
}
