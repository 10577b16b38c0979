// Shared by session.c, which sets a recording up, and supervisor.c, which sees it through.
#pragma once

#include "record/drain/drain.h"
#include "record/linux/attach/runtimes.h"
#include "record/linux/launch/child.h"
#include "record/linux/launch/door.h"
#include "record/linux/launch/preload.h"
#include "record/session.h"

struct session {
    bool takes_timer_samples, takes_call_stacks; // in the program, as the kernel will not
    const struct session_options *options;
    struct session_result *result;
    struct tick_clock clock;
    struct shared shared;
    struct door door;
    struct preload preload;
    struct output *output; // NULL in a flight recording
    struct flight *flight; // NULL in any other
    struct trace_writer *writer;
    struct tasks *tasks;
    struct stacks *stacks;
    struct sampler *sampler;
    struct drain *drain;
    struct child child;
    int signals;
    bool first_has_ended, has_survivors;

    struct target target; // has no pid unless the session is attached
    struct runtimes runtimes;
    int64_t attached_ns;
    bool invites, has_invited;
};

// Returns when the recording should end.
void supervise(struct session *session);
struct session_progress session_progress(struct session *session);
void session_notice(const struct session *session, const char *format, ...) PRINTF_LIKE(2, 3);
void session_tell_of_saves(const struct session *session);
// Says it, and keeps it in the trace. `context` is the session.
void session_say_and_note(void *context, const char *line);

// Once the sampler, if there is one, and the drain are ready.
bool attaching_start(struct session *session, const struct error *why_unsampled,
                     struct error *error);
// Invites the copies of the runtime that were loaded since the last call, and hears their answers.
void attaching_look_after(struct session *session);
// After the drain's end.
void attaching_finish(struct session *session);
