#include "record/supervisor.h"

#include "base/numbers.h"
#include "record/tracee.h"

enum { TICK_MS = 250 };

struct supervisor {
    struct session *session;
    int64_t ticked_ns;
    bool has_said_it_waits, has_said_write_failed;
};

static void tick(struct supervisor *supervisor) {
    struct session *session = supervisor->session;
    struct session_progress progress = session_progress(session);
    if (progress.elapsed_ns - supervisor->ticked_ns < TICK_MS * NS_PER_MS)
        return;
    supervisor->ticked_ns = progress.elapsed_ns;
    session_tell_of_saves(session);
    struct error error;
    if (!supervisor->has_said_write_failed && trace_writer_failed(session->writer, &error)) {
        session_notice(session, "%s; the program runs on unrecorded", error.message);
        supervisor->has_said_write_failed = true;
    }
    tracee_look_after(session);
    if (session->first_has_ended && !supervisor->has_said_it_waits &&
        progress.elapsed_ns - session->first_ended_ns >= TICK_MS * NS_PER_MS) {
        session_notice(session,
                       "%s has ended; recording the processes that it left until they "
                       "end too, or until Ctrl-C",
                       session->attached_command ? "what -p named" : session->options->argv[0]);
        supervisor->has_said_it_waits = true;
    }
    session->options->observer.progress(session->options->observer.context, &progress);
}

static int64_t time_left_ns(const struct session *session) {
    int64_t duration_ns = session->options->duration_ns;
    return duration_ns ? duration_ns - (clock_now_ns(&session->clock) - session->attached_ns)
                       : INT64_MAX;
}

// After a signal, children that got it too have a moment to end within the recording.
static bool is_over(const struct session *session) {
    if (session->attached_command && (session->is_asked_to_end || time_left_ns(session) <= 0))
        return true;
    int64_t since_ns = clock_now_ns(&session->clock) - session->first_ended_ns;
    return session->first_has_ended &&
           (!session->has_survivors || session->options->leaves_children ||
            (session->is_asked_to_end && since_ns >= TICK_MS * NS_PER_MS));
}

void supervise(struct session *session) {
    struct supervisor supervisor = {.session = session};
    while (!is_over(session)) {
        tick(&supervisor);
        tracee_wait(session,
                    (uint32_t)min_i64(TICK_MS, max_i64(time_left_ns(session), 0) / NS_PER_MS + 1));
    }
    tracee_look_after(session); // for the answers, if it was over before the first tick
}
