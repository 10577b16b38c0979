// Makes a new process load the hooks' DLL. The recorder uses it, and the DLL itself for children.
//
// The DLL becomes the first import of the executable, in memory. The loader then starts it after
// all imports are bound and before any other DLL's code runs, the system's kernel32 apart.
#pragma once

#include <stdbool.h>
#include <windows.h>

enum injected {
    INJECTED,
    INJECTED_LATE, // it will start after the DLLs that the executable imports
    INJECTION_OTHER_MACHINE,
    INJECTION_CONFINED, // the process is another user's, or may not load it
    INJECTION_FAILED,   // see GetLastError()
};

// `thread` is the first of `process`, and has not run yet. `library` is a full path.
enum injected inject(HANDLE process, HANDLE thread, const wchar_t *library);

// In the DLL: gives the headers of the executable back what they held. False if it came late.
bool inject_undo(void);
