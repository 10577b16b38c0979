#include "record/linux/attach/invitations.h"

#include "base/memory.h"
#include "record/linux/attach/target.h"
#include "record/linux/patching/running.h"
#include "record/linux/procfs.h"
#include "record/runtimes.h"
#include "record/sampling/sampler.h"

#include <errno.h>
#include <unistd.h>

// A look reads all of a process's mappings, so in a large tree the processes take turns.
enum { TURNS_AT_A_TIME = 32, MOST_TRIES_TO_PATCH = 6 };

struct invitee {
    struct runtimes runtimes;
    uint64_t start_ticks;
    int claim; // or -1
    bool has_had_a_look, is_given_up;
    uint64_t patching;   // for patcher_is_done_with()
    uint64_t probed_sum; // the `code_sum` for which it has its probes
    uint32_t tries_to_patch;
    char *why_unpatched; // as of the last try, until that is told; or NULL
};

static void dismiss(struct invitee *invitee) {
    runtimes_withdraw(&invitee->runtimes);
    if (invitee->claim >= 0)
        close(invitee->claim);
    free(invitee->why_unpatched);
    free(invitee);
}

static void dismiss_all(struct map *invitees) {
    MAP_EACH (entry, invitees)
        dismiss((void *)(uintptr_t)entry->value);
    map_free(invitees);
}

static struct invitee *new_invitee(const struct invitations *invitations,
                                   const struct tree_member *process) {
    struct invitee *invitee = memory_zeroed(1, sizeof *invitee);
    *invitee =
        (struct invitee){.runtimes = {.pid = process->pid, .invitation = invitations->invitation},
                         .start_ticks = process->start_ticks,
                         .claim = -1};
    if (invitations->session->options->attach.omits_children)
        invitee->runtimes.invitation.fields[WIRE_INVITED_PID] = procfs_inner_pid(process->pid);
    return invitee;
}

static void match_tree(struct invitations *invitations, const struct process_tree *tree) {
    struct map present = {0}, *former = &invitations->invitees_by_pid;
    ARRAY_EACH (member, &tree->members) {
        struct invitee *invitee = map_get_pointer(former, member->pid);
        if (invitee && invitee->start_ticks == member->start_ticks)
            map_remove(former, member->pid);
        else
            invitee = new_invitee(invitations, member);
        map_put(&present, member->pid, (uintptr_t)invitee);
    }
    dismiss_all(former);
    *former = present;
}

// A filter may kill the process at the system calls with which it joins. A child that was forked
// with the invitation needs none.
static const char *obstacle_of(const struct invitations *invitations, struct invitee *invitee,
                               bool will_join) {
    uint32_t pid = invitee->runtimes.pid;
    if (invitee->claim < 0 && (invitee->claim = target_claim(pid)) < 0)
        return errno == EWOULDBLOCK ? "another recorder has them"
               : errno == EMFILE    ? "weft has run out of open files: raise `ulimit -n`"
                                    : NULL;
    if (will_join && !invitations->session->options->ignores_seccomp && target_has_own_filter(pid))
        return "its seccomp filter might end it as it joins; --ignore-seccomp takes that risk";
    return NULL;
}

const char *invitations_obstacle(struct invitations *invitations, const struct process_tree *tree) {
    const char *obstacle = invitations->session->patcher ? NULL : "it does not link weft";
    match_tree(invitations, tree);
    ARRAY_EACH (member, &tree->members) {
        struct invitee *invitee = map_get_pointer(&invitations->invitees_by_pid, member->pid);
        if (obstacle && runtimes_find(&invitee->runtimes))
            obstacle = obstacle_of(invitations, invitee, invitee->runtimes.lacks_invitation);
    }
    return obstacle;
}

static const char *what_is_missed(const struct invitations *invitations) {
    const struct session_options *options = invitations->session->options;
    if (options->probes.wire.rule_count)
        return options->heap    ? "no allocations or patched probes"
               : options->locks ? "no locks or patched probes"
                                : "no patched probes";
    return options->heap && options->locks ? "no allocations or locks"
           : options->heap                 ? "no allocations"
           : options->locks                ? "no locks"
                                           : "no zones";
}

// Workers mostly share their reason, so only the first is named.
static void tell(struct invitations *invitations, uint32_t pid, const char *what,
                 const char *reason) {
    struct session *session = invitations->session;
    session->result->has_gaps |= session->patcher != NULL;
    if (strstr(what, "allocations"))
        images_add_blind_spot_of(session->tasks, pid, clock_now_ns(&session->clock), reason);
    ARRAY_EACH (refusal, &invitations->refusals) {
        if (strcmp(refusal->reason, reason) == 0) {
            refusal->processes++;
            return;
        }
    }
    ARRAY_PUSH(&invitations->refusals, (struct refusal){what, string_copy(reason), 1});
    char *line = string_format("%s of process %u: %s", what, pid, reason);
    session_say_and_note(session, line);
    free(line);
}

static void give_up(struct invitations *invitations, struct invitee *invitee, const char *reason) {
    invitee->is_given_up = true;
    tell(invitations, invitee->runtimes.pid, what_is_missed(invitations), reason);
}

// Its events must find it in the registry, although it may have no samples or have called exec.
static void introduce(struct session *session, uint32_t pid) {
    if (session->sampler)
        sampler_catch_up(session->sampler);
    process_tree_announce(session->tasks, pid, session->sampler != NULL,
                          clock_now_ns(&session->clock));
}

static void invite(struct invitations *invitations, struct invitee *invitee) {
    if (invitee->is_given_up || !runtimes_find(&invitee->runtimes))
        return;
    const char *reason = obstacle_of(invitations, invitee, invitee->runtimes.lacks_invitation);
    if (!reason && invitee->claim >= 0) {
        if (invitee->runtimes.lacks_invitation)
            introduce(invitations->session, invitee->runtimes.pid);
        invitations->has_invited = true;
        reason = runtimes_invite(&invitee->runtimes);
    }
    if (reason)
        give_up(invitations, invitee, reason);
}

struct visit {
    struct invitations *invitations;
    struct invitee *invitee;
};

static void invite_hooks(void *context) {
    struct visit *visit = context;
    invite(visit->invitations, visit->invitee);
}

// One that has ended meanwhile is not worth a word.
static void tell_why_unpatched(struct invitations *invitations, struct invitee *invitee) {
    uint32_t pid = invitee->runtimes.pid;
    if (invitee->why_unpatched && procfs_is_alive((struct task_id){pid, pid}))
        tell(invitations, pid, what_is_missed(invitations), invitee->why_unpatched);
    free(invitee->why_unpatched);
    invitee->why_unpatched = NULL;
}

static bool has_probes(const struct invitations *invitations) {
    return invitations->session->options->probes.wire.rule_count;
}

static void renew_probes(struct invitations *invitations, struct invitee *invitee) {
    struct runtimes *runtimes = &invitee->runtimes;
    if (!has_probes(invitations) || !runtimes_find(runtimes) ||
        runtimes->code_sum == invitee->probed_sum)
        return;
    struct patch_result result;
    patcher_renew_probes(invitations->session->patcher, runtimes->pid, &result);
    if (result.outcome == PATCH_NOT_NOW && ++invitee->tries_to_patch < MOST_TRIES_TO_PATCH)
        return;
    invitee->tries_to_patch = 0;
    invitee->probed_sum = runtimes->code_sum;
    const char *obstacle =
        result.outcome == PATCH_DONE ? result.probe_obstacle : result.error.message;
    if (obstacle && procfs_is_alive((struct task_id){runtimes->pid, runtimes->pid}))
        tell(invitations, runtimes->pid, "not all probes", obstacle);
}

// After an exec it is patched anew.
static void patch(struct invitations *invitations, struct invitee *invitee) {
    struct patcher *patcher = invitations->session->patcher;
    uint32_t pid = invitee->runtimes.pid;
    if (invitee->is_given_up || invitee->tries_to_patch >= MOST_TRIES_TO_PATCH)
        return;
    if (patcher_is_done_with(patcher, pid, &invitee->patching)) {
        renew_probes(invitations, invitee);
        return;
    }
    const char *obstacle = obstacle_of(invitations, invitee, true);
    if (obstacle) {
        give_up(invitations, invitee, obstacle);
        patcher_give_up(patcher, pid);
        return;
    }
    struct patch_result result;
    patcher_attach(patcher, pid, &result, invite_hooks, &(struct visit){invitations, invitee});
    enum patch_outcome outcome = result.outcome;
    invitee->tries_to_patch = outcome == PATCH_DONE     ? 0
                              : outcome == PATCH_FAILED ? MOST_TRIES_TO_PATCH
                                                        : invitee->tries_to_patch + 1;
    free(invitee->why_unpatched);
    invitee->why_unpatched = outcome == PATCH_DONE ? NULL : string_copy(result.error.message);
    if (outcome == PATCH_DONE && result.heap_obstacle)
        tell(invitations, pid, "not all allocations", result.heap_obstacle);
    if (outcome == PATCH_DONE && result.lock_obstacle)
        tell(invitations, pid, "no locks", result.lock_obstacle);
    if (result.probe_obstacle)
        tell(invitations, pid, "not all probes", result.probe_obstacle);
    if (invitee->tries_to_patch == MOST_TRIES_TO_PATCH) {
        tell_why_unpatched(invitations, invitee);
        patcher_give_up(patcher, pid);
    }
}

static void look_at(struct invitations *invitations, struct invitee *invitee) {
    invitee->has_had_a_look = true;
    if (invitations->session->patcher)
        patch(invitations, invitee);
    invite(invitations, invitee);
}

void invitations_renew(struct invitations *invitations, const struct process_tree *tree) {
    match_tree(invitations, tree);
    size_t count = tree->members.count;
    for (size_t i = 0; i < count; i++) {
        struct invitee *invitee =
            map_get_pointer(&invitations->invitees_by_pid, tree->members.items[i].pid);
        if (!invitee->has_had_a_look || (i + invitations->next_turn) % count < TURNS_AT_A_TIME)
            look_at(invitations, invitee);
    }
    invitations->next_turn += TURNS_AT_A_TIME;
}

void invitations_conclude(struct invitations *invitations) {
    MAP_EACH (entry, &invitations->invitees_by_pid) {
        struct invitee *invitee = (void *)(uintptr_t)entry->value;
        tell_why_unpatched(invitations, invitee);
        if (has_probes(invitations) && !invitee->is_given_up)
            patcher_remove_probes(invitations->session->patcher, invitee->runtimes.pid);
    }
}

void invitations_withdraw(struct invitations *invitations) {
    dismiss_all(&invitations->invitees_by_pid);
    ARRAY_EACH (refusal, &invitations->refusals) {
        char *line = string_format("%s of %zu processes in all, for the same reason: %s",
                                   refusal->what, refusal->processes, refusal->reason);
        if (refusal->processes > 1)
            session_say_and_note(invitations->session, line);
        free(line);
        free(refusal->reason);
    }
    ARRAY_FREE(&invitations->refusals);
}
