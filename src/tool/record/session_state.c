#include "record/session_state.h"

#include "base/memory.h"
#include "record/output.h"
#include "trace/heap_writer.h"

void session_notice(const struct session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = string_vformat(format, arguments);
    va_end(arguments);
    session->options->observer.notice(session->options->observer.context, line);
    free(line);
}

void session_tell_of_saves(const struct session *session) {
    for (char *line; session->flight && (line = flight_take_notice(session->flight)); free(line))
        session_notice(session, "%s", line);
}

struct session_progress session_progress(struct session *session) {
    return (struct session_progress){
        .elapsed_ns = clock_now_ns(&session->clock),
        .zones = session->drain ? drain_zone_count(session->drain) : session->result->totals.zones,
        .samples = trace_writer_row_count(session->writer, TRACE_SAMPLES),
        .allocations = heap_allocations_written(session->writer),
        .calls = trace_writer_row_count(session->writer, TRACE_CALLS),
        .bytes =
            session->flight ? flight_size(session->flight) : trace_writer_size(session->writer),
        .has_losses = trace_writer_row_count(session->writer, TRACE_LOSSES) != 0,
    };
}

void session_say_and_note(void *context, const char *line) {
    struct session *session = context;
    session_notice(session, "%s", line);
    trace_writer_note(session->writer, "%s", line);
}

void session_commit(struct session *session, const struct error *why_unsampled) {
    session->result->has_run = true;
    if (session->output) {
        output_commit(session->output);
        trace_writer_write_behind(session->writer);
    }
    if (*why_unsampled->message)
        session_notice(session, "%s", why_unsampled->message);
}
