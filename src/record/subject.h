// What a session does in each system's own way: starting the program or attaching to it, and
// hearing of its end. The steps come in this order, and subject_finish() follows any failure.
#pragma once

#include "record/session_state.h"

// Sets `session->subject`, and takes over the recorder's signals.
bool subject_find(struct session *session, struct error *error);
// Once there is shared memory. Makes the process, which does not run yet, and sets `session->pid`.
bool subject_prepare(struct session *session, struct error *error);
// Once the sampler, if there is one, and the drain are ready. Calls session_commit().
bool subject_start(struct session *session, const struct error *why_unsampled, struct error *error);
// Waits no longer than that, and notes in the session what has ended and what the user asks.
void subject_wait(struct session *session, uint32_t timeout_ms);
// A few times a second, and once when it is over.
void subject_look_after(struct session *session);
// Lets no more processes join, and sets `cpu_ns` in the result if the system tells it.
void subject_close(struct session *session);
// After the drain's end.
void subject_finish(struct session *session);
