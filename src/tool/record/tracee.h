// What a session does in each system's own way: starting the program or attaching to it, and
// hearing of its end. The steps come in this order, and tracee_finish() follows any failure.
#pragma once

#include "record/session_state.h"

// Sets `session->tracee`, and takes over the recorder's signals.
bool tracee_find(struct session *session, struct error *error);
// Once there is shared memory. Makes the process, which does not run yet, and sets `session->pid`.
bool tracee_prepare(struct session *session, struct error *error);
// Once the sampler, if there is one, and the drain are ready. Calls session_commit().
bool tracee_start(struct session *session, const struct error *why_unsampled, struct error *error);
// Waits no longer than that, and notes in the session what has ended and what the user asks.
void tracee_wait(struct session *session, uint32_t timeout_ms);
// A few times a second, and once when it is over.
void tracee_look_after(struct session *session);
// Lets no more processes join, and sets `cpu_ns` in the result if the system tells it.
void tracee_close(struct session *session);
// After the drain's end.
void tracee_finish(struct session *session);
