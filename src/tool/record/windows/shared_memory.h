#pragma once

#include "record/drain/shared.h"

// Puts what leads to the memory into the environment, which the program inherits.
void shared_invite(const struct shared *shared);
// The same for a process that is running: INVITATION_FIELDS of them.
void shared_fill_invitation(const struct shared *shared, uint64_t *fields);
