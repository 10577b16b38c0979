// Makes a new process load the hooks' DLL. The recorder uses it, and the DLL itself for children.
//
// The DLL becomes the first import of the executable, in memory. The loader then starts it after
// all imports are bound and before any other DLL's code runs, the system's kernel32 apart.
// Where that cannot be done, it starts after the DLLs that the executable imports.
#pragma once

#include "wire/words.h"

#include <windows.h>

// `thread` is the first of `process`, and has not run yet. `library` is a full path.
// Returns 0, or the `enum wire_launch_flag` that says why not. GetLastError() has the cause of
// WIRE_LAUNCH_NO_PRELOAD.
uint32_t inject(HANDLE process, HANDLE thread, const wchar_t *library);

// The same answer for any process, without an attempt.
uint32_t inject_obstacle(HANDLE process);
// In the DLL: gives the headers of the executable back what they held. False if it came late.
bool inject_undo(void);
