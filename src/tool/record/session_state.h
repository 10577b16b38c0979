// Shared by session.c, which sets a recording up, supervisor.c, which sees it through, and the
// system's tracee.c. The main thread owns the session and all its parts, and only lends those to
// other threads.
#pragma once

#include "record/drain/drain.h"
#include "record/session.h"

struct session {
    uint32_t hook_flags;      // enum wire_flag, as far as they follow from what the system grants
    bool takes_timer_samples; // in the program, as the kernel will not
    const struct session_options *options;
    struct session_result *result;
    struct tick_clock clock;
    struct shared shared;
    struct output *output; // NULL in a flight recording
    struct flight *flight; // NULL in any other
    struct trace_writer *writer;
    struct tasks *tasks;
    struct stacks *stacks;
    struct sampled_time *sampled; // NULL if nothing is sampled
    struct sampler *sampler;
    struct patcher *patcher; // NULL if nothing is to be patched
    struct drain *drain;

    struct tracee *tracee;
    uint32_t pid;           // of the first process
    char *attached_command; // NULL unless the session is attached
    char *cgroup;           // the folder of the one that it is attached to, or NULL
    int64_t attached_ns, first_ended_ns;
    bool first_has_ended, has_survivors, is_asked_to_end;
};

struct session_progress session_progress(struct session *session);
void session_notice(const struct session *session, const char *format, ...) PRINTF_LIKE(2, 3);
void session_tell_of_saves(const struct session *session);
// Says it, and keeps it in the trace. `context` is the session.
void session_say_and_note(void *context, const char *line);
// The program runs: from here on the output file is the new trace.
void session_commit(struct session *session, const struct error *why_unsampled);
