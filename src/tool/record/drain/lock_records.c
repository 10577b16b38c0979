#include "record/drain/lock_records.h"

#include "base/numbers.h"
#include "record/drain/records.h"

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

uint32_t lock_records_variable_at(struct stream *stream, uint64_t address) {
    if (!stream->waits.place || stream->waits.placed_lock != address)
        return 0;
    return live_stacks_variable_site(&stream->context->stacks, stream->waits.place,
                                     stream->identity.image.outer_pid);
}

static uint32_t site_of_lock(struct stream *stream, const struct record *record) {
    return record->wire_id ? site_table_id(&stream->context->sites, record->wire_id)
                           : lock_records_variable_at(stream, record->values[1]);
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

void lock_records_take(struct stream *stream, const struct record *record) {
    if (record->kind == WIRE_LOCK_WAIT)
        begin_lock_wait(stream, record);
    else if (record->kind == WIRE_LOCK_PLACE)
        stream->waits.place = record->values[0], stream->waits.placed_lock = record->values[1];
    else if (record->kind == WIRE_LOCK_WAIT_END)
        end_lock_wait(stream, record->values[0]);
    else
        add_lock_release(stream, record);
}

void lock_records_write_open(const struct stream *stream, struct trace_writer *writer,
                             int64_t end_ns) {
    write_lock_wait(stream, writer, end_ns, false);
}
