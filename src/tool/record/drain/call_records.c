#include "record/drain/call_records.h"

static bool take_mark(struct stream *stream, struct call_event *event) {
    struct site_table *sites = &stream->context->sites;
    uint64_t pairing;
    call_unpack_number(&event->packed, &pairing);
    enum wire_mark_step step = (enum wire_mark_step)(pairing % 4);
    union site_copy copy;
    struct trace_site site = {.function = ""};
    if (step == WIRE_MARK_START || step == WIRE_MARK_NESTING_START)
        site_table_read(sites, event->about.site, &copy, &site);
    uint32_t span = step ? callers_span_site(stream->context, pairing / 4 % WIRE_SITE_WORDS) : 0;
    return thread_calls_mark(stream->calls, event, site.function, step, span);
}

void call_records_take(struct stream *stream, const struct record *record) {
    if (!stream->calls)
        stream->calls = callers_adopt(stream->context, stream->task.thread);
    callers_catch_up(stream->context, stream->calls, stream->time_ns);
    if (record->kind == WIRE_CALL_STACK) {
        stream->calls->next_stack = record->stack;
        return;
    }
    char unpadded[MOST_UNPADDED_BYTES], *end = unpadded;
    for (uint32_t i = 1; !record->text && i < record->value_count; i++)
        end = wire_unpad_field(end, record->values[i]);
    *end = '\0';
    struct call_event event = {
        {.word = record->values[0]}, 0, stream->time_ns, record->text ? record->text : unpadded};
    if (record->kind == WIRE_RETURN || record->kind == WIRE_RETURN_WITH) {
        if (event.about.site)
            thread_calls_return(stream->calls, &event);
        else
            thread_calls_abandon(stream->calls, event.about.frame, event.time_ns);
        return;
    }
    event.site = site_table_id(&stream->context->sites, event.about.site);
    if (!(record->kind >= WIRE_MARK ? take_mark(stream, &event)
                                    : thread_calls_begin(stream->calls, &event)))
        stream_count(stream, WIRE_DROPPED_CALLS, 1);
}

bool call_records_are_open(const struct stream *stream) {
    return stream->calls && thread_calls_are_open(stream->calls);
}

void call_records_close(struct stream *stream, int64_t end_ns) {
    if (stream->calls)
        callers_close(stream->context, stream->calls, end_ns);
}
