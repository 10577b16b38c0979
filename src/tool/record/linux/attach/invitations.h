// Invites the runtimes in a tree of running processes, as they turn up, and hears their answers.
// With --heap, --locks or --probe it first gives each process one.
#pragma once

#include "os/os.h"
#include "record/linux/attach/process_tree.h"
#include "record/session_state.h"

struct refusal {
    const char *what; // is missed, such as "no zones"
    char *reason;
    size_t processes;
};

// Zero-initialised but for `session` and `invitation` it is empty.
struct invitations {
    struct session *session;
    struct os_invitation invitation;
    struct map invitees_by_pid;
    ARRAY(struct refusal) refusals;
    size_t next_turn;
    bool has_invited;
};

// Why none of those processes can be invited, or NULL.
const char *invitations_obstacle(struct invitations *invitations, const struct process_tree *tree);
void invitations_renew(struct invitations *invitations, const struct process_tree *tree);
// At the end: tells of the processes that were still to be patched, and takes probes out.
void invitations_conclude(struct invitations *invitations);
// So that no runtime goes looking for a recorder that has left. Frees them too.
void invitations_withdraw(struct invitations *invitations);
