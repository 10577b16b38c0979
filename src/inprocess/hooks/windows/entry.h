// What the two DLLs share: the one for a program that weft starts, and the one for attaching.
#pragma once

#include <stdbool.h>
#include <windows.h>

// Each DLL's own, at its load.
void entry_start(HMODULE self);

void entry_run_constructors(void);
// Claims them at first. Tells the user if they are not to be had.
bool entry_has_thread_slots(void);
