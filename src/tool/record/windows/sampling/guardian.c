#include "record/windows/sampling/guardian.h"

#include "base/memory.h"
#include "base/windows/errors.h"
#include "base/windows/second_process.h"
#include "os/windows/ntdll.h"
#include "record/windows/sampling/logger_control.h"

#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#define COMMAND "weft-guardian %u %u"

enum inherited { RECORDER, MEMORY, INHERITED_COUNT };

// Shared between the two.
struct duties {
    volatile uint32_t suspended_tid;
    volatile uint32_t has_logger, former_interval;
};

struct guardian {
    HANDLE process;
    struct duties *duties;
};

static HANDLE launch(HANDLE inherited[INHERITED_COUNT]) {
    char command[64];
    snprintf(command, sizeof command, COMMAND, (unsigned)HandleToULong(inherited[RECORDER]),
             (unsigned)HandleToULong(inherited[MEMORY]));
    return second_process_start(command, inherited, INHERITED_COUNT, false);
}

struct guardian *guardian_start(struct error *error) {
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE inherited[INHERITED_COUNT] = {
        [RECORDER] = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, TRUE,
                                 GetCurrentProcessId()),
        [MEMORY] = CreateFileMappingW(INVALID_HANDLE_VALUE, &inheritable, PAGE_READWRITE, 0,
                                      sizeof(struct duties), NULL)};
    struct guardian *guardian = memory_zeroed(1, sizeof *guardian);
    guardian->duties = MapViewOfFile(inherited[MEMORY], FILE_MAP_WRITE, 0, 0, 0);
    if (!guardian->duties || !(guardian->process = launch(inherited))) {
        error_set_windows(error, "no samples, as a second weft.exe could not be started");
        guardian_dismiss(guardian);
        guardian = NULL;
    }
    CloseHandle(inherited[RECORDER]);
    CloseHandle(inherited[MEMORY]);
    return guardian;
}

void guardian_dismiss(struct guardian *guardian) {
    if (guardian->process) {
        TerminateProcess(guardian->process, 0);
        CloseHandle(guardian->process);
    }
    if (guardian->duties)
        UnmapViewOfFile(guardian->duties);
    free(guardian);
}

void guardian_note_suspended(struct guardian *guardian, uint32_t tid) {
    guardian->duties->suspended_tid = tid;
}

void guardian_note_logger(struct guardian *guardian, uint32_t former_interval) {
    guardian->duties->former_interval = former_interval;
    guardian->duties->has_logger = true;
}

// A guardian never reaches main(), and so is no command of weft's.
__attribute__((constructor)) static void serve_if_asked(void) {
    unsigned recorder, memory;
    if (sscanf(GetCommandLineA(), COMMAND, &recorder, &memory) != INHERITED_COUNT)
        return;
    const struct duties *duties = MapViewOfFile(ULongToHandle(memory), FILE_MAP_READ, 0, 0, 0);
    uint32_t pid = GetProcessId(ULongToHandle(recorder));
    if (!duties || WaitForSingleObject(ULongToHandle(recorder), INFINITE) != WAIT_OBJECT_0)
        ExitProcess(1);
    // If it died just before suspending or just after resuming, this changes nothing.
    if (duties->suspended_tid)
        ResumeThread(OpenThread(THREAD_SUSPEND_RESUME, FALSE, duties->suspended_tid));
    if (duties->has_logger)
        logger_stop(pid, duties->former_interval);
    ExitProcess(0);
}
