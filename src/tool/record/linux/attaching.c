// A session's dealings with processes that were running before it.
#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/attach/cgroup.h"
#include "record/linux/attach/target.h"
#include "record/linux/patching/attach_library.h"
#include "record/linux/perf/sampler.h"
#include "record/linux/process_end.h"
#include "record/linux/procfs.h"
#include "record/linux/tracee_state.h"
#include "wire/attachment.h"

#include <unistd.h>

static bool find_cpu_wide(struct session *session, struct error *error) {
    const struct attach_request *request = &session->options->attach;
    if (!request->is_all) {
        session->cgroup = request->unit ? cgroup_of_unit(request->unit, error)
                                        : cgroup_find(request->cgroup, error);
        if (!session->cgroup)
            return false;
        session->tracee->cgroup_identity = cgroup_identity(session->cgroup);
    }
    session->attached_command = request->is_all ? string_copy("all processes")
                                : request->unit
                                    ? string_format("unit %s", basename(session->cgroup))
                                    : string_format("cgroup %s", request->cgroup);
    session->tracee->tree = process_tree_create(request, session->cgroup);
    return true;
}

bool attaching_find(struct session *session, struct error *error) {
    const struct attach_request *request = &session->options->attach;
    if (attach_request_is_cpu_wide(request))
        return find_cpu_wide(session, error);
    ARRAY_EACH (pid, &request->pids)
        if (!target_check(*pid, error))
            return false;
    session->pid = request->pids.items[0];
    session->attached_command = task_command(session->pid);
    session->tracee->tree = process_tree_create(request, NULL);
    return session->attached_command || error_set(error, "process %u has ended", session->pid);
}

static uint32_t first_named_member(const struct session *session) {
    ARRAY_EACH (member, &session->tracee->tree.members)
        ARRAY_EACH (pid, &session->options->attach.pids)
            if (*pid == member->pid)
                return *pid;
    return 0;
}

// The recording lasts until all have ended, so it is enough to wait for one at a time.
static void await_next(struct session *session) {
    struct tracee *tracee = session->tracee;
    uint32_t pid = first_named_member(session);
    if (!pid && !session->first_has_ended) {
        session->first_has_ended = true;
        session->first_ended_ns = clock_now_ns(&session->clock);
    }
    session->has_survivors = tracee->tree.members.count;
    if (!pid && session->has_survivors)
        pid = tracee->tree.members.items->pid;
    if (tracee->awaited >= 0)
        close(tracee->awaited);
    tracee->awaited = pid ? process_end_open(pid) : -1;
}

void attaching_look_after(struct session *session) {
    struct tracee *tracee = session->tracee;
    if (!tracee->invitations.session)
        return;
    process_tree_refresh(&tracee->tree);
    invitations_renew(&tracee->invitations, &tracee->tree);
    if (!tracee->tree.is_cpu_wide)
        await_next(session);
}

// One that is made anew under that name, as when a unit restarts, is another to the kernel.
static void check_cgroup(struct session *session) {
    if (session->first_has_ended ||
        cgroup_identity(session->cgroup) == session->tracee->cgroup_identity)
        return;
    char *line = string_format("%s is gone, which ends the recording", session->attached_command);
    session_say_and_note(session, line);
    free(line);
    session->first_has_ended = true;
    session->first_ended_ns = clock_now_ns(&session->clock);
}

void attaching_look_after_if_due(struct session *session) {
    enum { REST_PER_WORK = 2000 };
    struct tracee *tracee = session->tracee;
    if (session->cgroup)
        check_cgroup(session);
    int64_t start_ns = clock_now_ns(&session->clock);
    if (start_ns < tracee->next_look_ns)
        return;
    attaching_look_after(session);
    if (tracee->tree.is_cpu_wide || session->options->flight.every_ns)
        tracee->next_look_ns =
            start_ns +
            min_i64((clock_now_ns(&session->clock) - start_ns) * REST_PER_WORK, 10 * NS_PER_S);
}

static bool start_without_samples(struct session *session, const struct error *why_unsampled,
                                  struct error *error) {
    struct tracee *tracee = session->tracee;
    if (tracee->tree.is_cpu_wide)
        return error_set(error, "%s", why_unsampled->message);
    const char *obstacle = invitations_obstacle(&tracee->invitations, &tracee->tree);
    if (obstacle)
        return error_set(error, "nothing to record of process %u: no zones, as %s; and %s",
                         session->pid, obstacle,
                         *why_unsampled->message ? why_unsampled->message : "no samples");
    ARRAY_EACH (member, &tracee->tree.members)
        process_tree_announce(session->tasks, member->pid, false, clock_now_ns(&session->clock));
    return true;
}

static void say_attached(const struct session *session) {
    size_t count = session->tracee->tree.members.count;
    if (session->tracee->tree.is_cpu_wide)
        session_notice(session, "attached to %s; Ctrl-C detaches", session->attached_command);
    else if (count > 1)
        session_notice(session, "attached to %zu processes; Ctrl-C detaches", count);
    else
        session_notice(session, "attached to process %u; Ctrl-C detaches", session->pid);
}

bool attaching_start(struct session *session, const struct error *why_unsampled,
                     struct error *error) {
    struct tracee *tracee = session->tracee;
    _Static_assert(INVITATION_FIELDS <= (int)WIRE_INVITED_PID, "the fields do not overlap");
    tracee->invitations.session = session;
    memcpy(tracee->invitations.invitation.fields, tracee->join_socket.invitation,
           sizeof tracee->join_socket.invitation);
    process_tree_refresh(&tracee->tree);
    ARRAY_EACH (member, &tracee->tree.members)
        attach_library_share_landings(member->pid, &session->shared.memory->calls);
    if (session->sampler)
        sampler_attach(session->sampler, session_say_and_note, session);
    else if (!start_without_samples(session, why_unsampled, error))
        return false;
    // The second look finds the children that were forked before their parent had the invitation.
    attaching_look_after(session);
    attaching_look_after(session);
    tracee->cpu_before_ns = process_tree_cpu_ns(&tracee->tree);
    session->attached_ns = clock_now_ns(&session->clock);
    say_attached(session);
    return true;
}

void attaching_finish(struct session *session) {
    struct tracee *tracee = session->tracee;
    invitations_withdraw(&tracee->invitations);
    if (tracee->invitations.has_invited)
        wire_shut(session->shared.memory, &session->shared.settings,
                  wire_slot_count(&session->shared.settings));
    process_tree_free(&tracee->tree);
    if (tracee->awaited >= 0)
        close(tracee->awaited);
    free(session->attached_command);
    free(session->cgroup);
}
