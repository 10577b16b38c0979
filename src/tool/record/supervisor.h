// The recorder's main thread while the program runs: progress, and when to end.
#pragma once

#include "record/session_state.h"

// Returns when the recording should end.
void supervise(struct session *session);
