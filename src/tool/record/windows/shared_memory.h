#pragma once

#include "record/drain/shared.h"

// Puts what leads to the memory into the environment, which the program inherits.
void shared_invite(const struct shared *shared);
