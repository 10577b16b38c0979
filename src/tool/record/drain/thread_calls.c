#include "record/drain/thread_calls.h"

#include "base/numbers.h"

// `result` is NULL if the call did not return.
static inline void end_call(struct thread_calls *calls, int64_t end_ns, const char *result) {
    const struct open_call *call = &calls->open.items[--calls->open.count];
    struct trace_call row = {.time_ns = call->start_ns,
                             .thread = calls->thread,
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
    trace_writer_add(calls->writer, TRACE_CALLS, &row);
    calls->texts.count = call->arguments;
    if (calls->open.count)
        ARRAY_LAST(&calls->open)->inner_ns += row.dur_ns;
}

// Uprobes have another clock.
static int64_t advance(struct thread_calls *calls, int64_t time_ns) {
    return calls->time_ns = max_i64(calls->time_ns, time_ns);
}

void thread_calls_abandon(struct thread_calls *calls, uint64_t frame, int64_t time_ns) {
    while (calls->open.count && frame_is_left_by(ARRAY_LAST(&calls->open)->about.frame, frame))
        end_call(calls, advance(calls, time_ns), NULL);
}

bool thread_calls_begin(struct thread_calls *calls, const struct call_event *event) {
    thread_calls_abandon(calls, call_frame_in_use(event->about), event->time_ns);
    if (!event->site || calls->open.count == MOST_OPEN_CALLS)
        return false;
    ARRAY_PUSH(&calls->open,
               (struct open_call){event->about, event->site, calls->next_stack,
                                  advance(calls, event->time_ns), 0, calls->texts.count});
    calls->next_stack = 0;
    if (*event->packed)
        bytes_put_string(&calls->texts, event->packed);
    return true;
}

// A return without its call is that of a forked child, of a fiber that has moved, or of a call
// that was dropped and counted.
void thread_calls_return(struct thread_calls *calls, const struct call_event *event) {
    size_t depth = calls->open.count;
    while (depth && calls->open.items[depth - 1].about.word != event->about.word)
        depth--;
    while (depth && calls->open.count > depth)
        end_call(calls, advance(calls, event->time_ns), NULL);
    if (depth)
        end_call(calls, advance(calls, event->time_ns), event->packed);
}

// Those of its values that are strings, with spaces between them. To be freed.
static char *text_of_mark(const char *signature, const char *packed) {
    struct bytes text = {0};
    for (uint64_t reading, length;
         (signature = strchr(signature, ',')) && call_unpack_number(&packed, &reading);) {
        if (!call_type_is_string(*++signature) || !call_unpack_number(&packed, &length) ||
            reading == CALL_STRING_UNREAD)
            continue;
        length = strnlen(packed, length);
        bytes_put_text(&text, text.count ? " " : "");
        bytes_put(&text, packed, length);
        bytes_put_text(&text, reading == CALL_STRING_CUT ? "..." : "");
        packed += length;
    }
    bytes_put_string(&text, "");
    return (char *)text.items;
}

static void write_pair(const struct thread_calls *calls, const struct open_pair *pair,
                       int64_t end_ns, bool has_ended) {
    trace_writer_add(calls->writer, TRACE_SPANS,
                     &(struct trace_span){.time_ns = pair->start_ns,
                                          .thread = calls->thread,
                                          .site = pair->site,
                                          .dur_ns = max_i64(end_ns - pair->start_ns, 0),
                                          .id = calls->thread,
                                          .ended = has_ended,
                                          .end_thread = has_ended ? calls->thread : 0,
                                          .text = pair->text});
}

// The innermost of that name, or NULL.
static struct open_pair *find_pair(const struct thread_calls *calls, uint32_t site) {
    for (size_t i = calls->pairs.count; i--;)
        if (calls->pairs.items[i].site == site)
            return &calls->pairs.items[i];
    return NULL;
}

static void end_pair(struct thread_calls *calls, struct open_pair *pair, bool has_ended) {
    write_pair(calls, pair, calls->time_ns, has_ended);
    free(pair->text);
    memmove(pair, pair + 1,
            (size_t)(calls->pairs.items + --calls->pairs.count - pair) * sizeof *pair);
}

// An end without its start is of a span that began before the recording, and stays a mark.
bool thread_calls_mark(struct thread_calls *calls, const struct call_event *event,
                       const char *signature, enum wire_mark_step step, uint32_t span) {
    if (!thread_calls_begin(calls, event))
        return false;
    end_call(calls, calls->time_ns, "");
    struct open_pair *pair = span ? find_pair(calls, span) : NULL;
    if (step == WIRE_MARK_DONE && pair)
        end_pair(calls, pair, true);
    if (step == WIRE_MARK_DONE || !span)
        return true;
    uint64_t left = (uint64_t)event->about.frame - (step == WIRE_MARK_NESTING_START);
    for (; pair && frame_is_left_by(pair->frame, left); pair = find_pair(calls, span))
        end_pair(calls, pair, false);
    if (calls->pairs.count == MOST_OPEN_CALLS)
        return false;
    ARRAY_PUSH(&calls->pairs, (struct open_pair){span, event->about.frame, calls->time_ns,
                                                 text_of_mark(signature, event->packed)});
    return true;
}

void thread_calls_write_open(const struct thread_calls *calls, struct trace_writer *writer,
                             int64_t end_ns) {
    struct thread_calls copy = {writer, calls->thread, .texts = calls->texts};
    ARRAY_EACH (call, &calls->open)
        ARRAY_PUSH(&copy.open, *call);
    while (copy.open.count)
        end_call(&copy, end_ns, NULL);
    ARRAY_FREE(&copy.open);
    for (size_t i = calls->pairs.count; i--;)
        write_pair(&copy, &calls->pairs.items[i], end_ns, false);
}

void thread_calls_free(struct thread_calls *calls) {
    ARRAY_EACH (pair, &calls->pairs)
        free(pair->text);
    ARRAY_FREE(&calls->pairs);
    ARRAY_FREE(&calls->open);
    ARRAY_FREE(&calls->texts);
}
