// Kills its recorder at a moment when that has a thread suspended, and sees the thread go on.
#include "burn.h"

#include <stdbool.h>
#include <stdio.h>
#include <winternl.h>

NTSTATUS NTAPI NtSuspendProcess(HANDLE process);
NTSTATUS NTAPI NtResumeProcess(HANDLE process);

static volatile uint64_t progress;

static DWORD WINAPI count(void *unused) {
    while (!unused)
        progress++;
    return 0;
}

static bool is_suspended(HANDLE thread) {
    DWORD suspensions = SuspendThread(thread);
    ResumeThread(thread);
    return suspensions > 0;
}

static bool freeze_while_it_suspends(HANDLE recorder, HANDLE thread) {
    if (!is_suspended(thread))
        return false;
    NtSuspendProcess(recorder);
    Sleep(30);
    if (is_suspended(thread))
        return true;
    NtResumeProcess(recorder);
    return false;
}

int main(void) {
    PROCESS_BASIC_INFORMATION self;
    NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &self, sizeof self,
                              NULL);
    HANDLE recorder = OpenProcess(PROCESS_SUSPEND_RESUME | PROCESS_TERMINATE, FALSE,
                                  (DWORD)self.InheritedFromUniqueProcessId);
    HANDLE thread = CreateThread(NULL, 0, count, NULL, 0, NULL);
    while (!freeze_while_it_suspends(recorder, thread))
        continue;
    uint64_t before = progress;
    TerminateProcess(recorder, 9);
    for (int waits = 0; waits < 3000 && progress == before; waits++)
        Sleep(10);
    puts(progress == before ? "it is stuck" : "it goes on");
    return 0;
}
