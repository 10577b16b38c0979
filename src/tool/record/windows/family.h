// The first process and all that it starts. A job object tells of each, and the registry is told.
#pragma once

#include "record/session_state.h"

#include <windows.h>

struct family {
    HANDLE job, port;
    uint32_t living, missed;
    ARRAY(struct member *) unread; // too young for their command lines to be read
};

bool family_create(struct family *family, struct error *error);
// Takes over the handle of the first process, which has not run yet.
void family_adopt(struct family *family, struct session *session, HANDLE first);
// Waits no longer than that for a notification, and then takes all there is.
void family_wait(struct family *family, struct session *session, uint32_t timeout_ms);
// Ends that wait, and has the session asked to end. Safe from any thread.
void family_interrupt(const struct family *family);
