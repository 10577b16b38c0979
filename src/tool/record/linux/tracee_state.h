// Shared by tracee.c and attaching.c.
#pragma once

#include "record/linux/attach/invitations.h"
#include "record/linux/launch/child.h"
#include "record/linux/launch/join_socket.h"
#include "record/linux/launch/preload.h"
#include "record/linux/launch/sentinel.h"
#include "record/linux/procfs.h"
#include "record/session_state.h"

struct tracee {
    struct join_socket join_socket;
    struct preload preload;
    struct inheritance inheritance;
    struct child child;
    bool child_is_held, group_was_interrupted;
    int64_t cpu_before_ns; // what the kernel had counted at the start
    struct tids inherited; // children of the shell that became weft, as for `-o >(gzip)`
    int signals;
    struct sentinel sentinel;

    struct process_tree tree; // empty unless the session is attached
    struct invitations invitations;
    int awaited; // a pidfd of one of the tree's processes; with -1 its end shows at the next look
    uint64_t cgroup_identity;
    int64_t next_look_ns;
};

// Checks the named processes, and sets `session->pid` to the first.
bool attaching_find(struct session *session, struct error *error);
// Once the sampler, if there is one, and the drain are ready.
bool attaching_start(struct session *session, const struct error *why_unsampled,
                     struct error *error);
// Notes which processes have begun and ended, and invites the runtimes that have turned up.
void attaching_look_after(struct session *session);
// The same, but in a recording that is to cost next to nothing, only now and then.
void attaching_look_after_if_due(struct session *session);
// After the drain's end.
void attaching_finish(struct session *session);
