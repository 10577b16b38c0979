// Functions of ntdll. They are looked up, so that a program links weft with no further library.
#pragma once

#include <windows.h>
#include <winternl.h>

// Of UTF-16, in a path or a command line: ntdll counts their bytes in 16 bits.
enum { LONGEST_TEXT_UNITS = 32768 };

// The function of that name and of the type of `pointer`, or NULL.
#define SYSTEM_FUNCTION(pointer, library, name)                                                    \
    ((__typeof__(pointer))(void (*)(void))GetProcAddress(GetModuleHandleW(library), name))

// All zero if the process may not be asked.
static inline PROCESS_BASIC_INFORMATION ntdll_process_facts(HANDLE process) {
    PROCESS_BASIC_INFORMATION facts = {0};
    __typeof__(NtQueryInformationProcess) *query =
        SYSTEM_FUNCTION(query, L"ntdll.dll", "NtQueryInformationProcess");
    if (query)
        query(process, ProcessBasicInformation, &facts, sizeof facts, NULL);
    return facts;
}
