// Finds the interpreters in this process as their modules load, and has stacks read their frames.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Around dlclose(). Meanwhile no interpreter is read, as any may be going away.
void interpreters_hold(void);
void interpreters_release(void);
// Whether a thread that starts in that function will run scripts.
bool interpreters_own_routine(uint64_t routine);
