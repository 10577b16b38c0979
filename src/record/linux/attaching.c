// A session's dealings with a process that was running before it.
#include "base/memory.h"
#include "record/linux/subject_state.h"
#include "record/sampler.h"

static void give_up_zones(struct session *session, const char *reason) {
    char *line = string_format("no zones of process %u: %s", session->subject->target.pid, reason);
    session_say_and_note(session, line);
    free(line);
    session->subject->invites = false;
}

// A filter may kill the process at the system calls with which it joins.
static const char *obstacle_to_inviting(const struct session *session) {
    if (!target_claim(&session->subject->target))
        return "another recorder has them";
    if (!session->options->ignores_seccomp && target_has_own_filter(&session->subject->target))
        return "its seccomp filter might end it as it joins; --ignore-seccomp takes that risk";
    return NULL;
}

void attaching_look_after(struct session *session) {
    if (!session->subject->invites || !runtimes_find(&session->subject->runtimes))
        return;
    const char *reason = session->subject->has_invited ? NULL : obstacle_to_inviting(session);
    session->subject->has_invited = !reason;
    if (reason || (reason = runtimes_invite(&session->subject->runtimes)))
        give_up_zones(session, reason);
}

bool attaching_start(struct session *session, const struct error *why_unsampled,
                     struct error *error) {
    const struct target *target = &session->subject->target;
    session->subject->runtimes.target = target;
    memcpy(session->subject->runtimes.invitation.fields, session->subject->door.invitation,
           sizeof session->subject->door.invitation);
    if (!session->sampler) {
        const char *obstacle = runtimes_find(&session->subject->runtimes)
                                   ? obstacle_to_inviting(session)
                                   : "it does not link weft";
        if (obstacle)
            return error_set(error, "nothing to record of process %u: no zones, as %s; and %s",
                             target->pid, obstacle,
                             *why_unsampled->message ? why_unsampled->message : "no samples");
    }
    int64_t now_ns = session->attached_ns = clock_now_ns(&session->clock);
    tasks_attached(session->tasks, target->pid, target->command, session->sampler != NULL, now_ns);
    if (session->sampler)
        sampler_begin(session->sampler, now_ns);
    session->subject->invites = true;
    attaching_look_after(session);
    session_notice(session, "attached to process %u; Ctrl-C detaches", target->pid);
    return true;
}

void attaching_finish(struct session *session) {
    runtimes_withdraw(&session->subject->runtimes);
    if (session->subject->has_invited)
        wire_shut(session->shared.memory, &session->shared.settings,
                  wire_slot_count(&session->shared.settings));
    target_close(&session->subject->target);
}
