#include "record/drain/call_records.h"

#include "base/memory.h"
#include "base/numbers.h"

// `result` is NULL if the call did not return.
static inline void end_call_in(struct thread_calls *calls, uint32_t thread,
                               struct trace_writer *writer, int64_t end_ns, const char *result) {
    const struct open_call *call = &calls->open.items[--calls->open.count];
    struct trace_call row = {.time_ns = call->start_ns,
                             .thread = thread,
                             .site = call->site,
                             .dur_ns = max_i64(end_ns - call->start_ns, 0),
                             .inner_ns = call->inner_ns,
                             .depth = (uint32_t)calls->open.count,
                             .ended = result != NULL,
                             .stack = call->stack,
                             .arguments = call->arguments < calls->texts.count
                                              ? (const char *)calls->texts.items + call->arguments
                                              : NULL,
                             .result = result};
    trace_writer_add(writer, TRACE_CALLS, &row);
    calls->texts.count = call->arguments;
    if (calls->open.count)
        ARRAY_LAST(&calls->open)->inner_ns += row.dur_ns;
}

static void end_call(struct stream *stream, int64_t end_ns, const char *result) {
    end_call_in(stream->calls, stream->task.thread, stream->context->writer, end_ns, result);
}

static void abandon_down_from(struct stream *stream, uint64_t frame) {
    struct thread_calls *calls = stream->calls;
    while (calls->open.count && open_call_is_left_by(ARRAY_LAST(&calls->open), frame))
        end_call(stream, stream->time_ns, NULL);
}

static void take_call(struct stream *stream, union wire_call about, const char *packed) {
    struct thread_calls *calls = stream->calls;
    abandon_down_from(stream, call_frame_in_use(about));
    uint32_t site = site_table_id(&stream->context->sites, about.site);
    if (!site || calls->open.count == MOST_OPEN_CALLS) {
        stream_count(stream, WIRE_DROPPED_CALLS, 1);
        return;
    }
    ARRAY_PUSH(&calls->open, (struct open_call){about, site, calls->next_stack, stream->time_ns, 0,
                                                calls->texts.count});
    calls->next_stack = 0;
    if (*packed)
        bytes_put(&calls->texts, packed, strlen(packed) + 1);
}

// A return without its call is that of a forked child, of a fiber that has moved, or of a call
// that was dropped and counted.
static void take_return(struct stream *stream, union wire_call about, const char *packed) {
    struct thread_calls *calls = stream->calls;
    size_t depth = calls->open.count;
    while (depth && calls->open.items[depth - 1].about.word != about.word)
        depth--;
    while (depth && calls->open.count > depth)
        end_call(stream, stream->time_ns, NULL);
    if (depth)
        end_call(stream, stream->time_ns, packed);
}

void call_records_take(struct stream *stream, const struct record *record) {
    if (!stream->calls)
        stream->calls = memory_zeroed(1, sizeof *stream->calls);
    if (record->kind == WIRE_CALL_STACK) {
        stream->calls->next_stack = record->stack;
        return;
    }
    union wire_call about = {.word = record->values[0]};
    char unpadded[MOST_UNPADDED_BYTES], *end = unpadded;
    for (uint32_t i = 1; !record->text && i < record->value_count; i++)
        end = wire_unpad_field(end, record->values[i]);
    *end = '\0';
    const char *packed = record->text ? record->text : unpadded;
    if (record->kind == WIRE_CALL || record->kind == WIRE_CALL_WITH)
        take_call(stream, about, packed);
    else if (about.site)
        take_return(stream, about, packed);
    else
        abandon_down_from(stream, about.frame);
}

bool call_records_are_open(const struct stream *stream) {
    return stream->calls && stream->calls->open.count;
}

void call_records_write_open(const struct stream *stream, struct trace_writer *writer,
                             int64_t end_ns) {
    if (!stream->calls)
        return;
    struct thread_calls copy = {.texts = stream->calls->texts};
    ARRAY_EACH (call, &stream->calls->open)
        ARRAY_PUSH(&copy.open, *call);
    while (copy.open.count)
        end_call_in(&copy, stream->task.thread, writer, end_ns, NULL);
    ARRAY_FREE(&copy.open);
}

void call_records_close(struct stream *stream, int64_t end_ns) {
    if (!stream->calls)
        return;
    while (stream->calls->open.count)
        end_call(stream, end_ns, NULL);
    ARRAY_FREE(&stream->calls->open);
    ARRAY_FREE(&stream->calls->texts);
    free(stream->calls);
}
