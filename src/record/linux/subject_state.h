// Shared by subject.c and attaching.c.
#pragma once

#include "record/linux/attach/runtimes.h"
#include "record/linux/launch/child.h"
#include "record/linux/launch/door.h"
#include "record/linux/launch/preload.h"
#include "record/linux/launch/witness.h"
#include "record/session_state.h"

struct subject {
    struct door door;
    struct preload preload;
    struct inheritance inheritance;
    struct child child;
    bool child_is_held;
    bool takes_call_stacks; // in the program, as the kernel will not
    int signals;
    struct witness witness;

    struct target target; // has no pid unless the session is attached
    struct runtimes runtimes;
    bool invites, has_invited;
};

// Once the sampler, if there is one, and the drain are ready.
bool attaching_start(struct session *session, const struct error *why_unsampled,
                     struct error *error);
// Invites the copies of the runtime that were loaded since the last call, and hears their answers.
void attaching_look_after(struct session *session);
// After the drain's end.
void attaching_finish(struct session *session);
