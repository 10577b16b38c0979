// A session's dealings with processes that were running before it. To put them into a job would
// change them for good, so their descendants are looked for a few times a second.
#pragma once

#include "record/runtimes.h"
#include "record/session_state.h"

#include <windows.h>

struct attached_process {
    struct runtimes runtimes;
    HANDLE handle;
    HANDLE claim; // while it is open, this recorder alone invites the process; or NULL
    bool has_hooks, is_given_up;
};

// Zero-initialised it is empty.
struct attachment {
    ARRAY(struct attached_process) processes;
    wchar_t *library; // NULL if no hooks are wanted
};

bool attaching_find(struct attachment *attachment, struct session *session, struct error *error);
bool attaching_start(struct attachment *attachment, struct session *session, struct error *error);
void attaching_look_after(struct attachment *attachment, struct session *session);
// While the drain still runs.
void attaching_conclude(struct attachment *attachment);
void attaching_finish(struct attachment *attachment, struct session *session);
