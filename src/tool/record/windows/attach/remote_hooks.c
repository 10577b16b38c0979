#include "record/windows/attach/remote_hooks.h"

#include "base/windows/errors.h"
#include "os/windows/ntdll.h"
#include "os/windows/sections.h"
#include "record/tasks/untraced.h"
#include "record/windows/attach/marks.h"
#include "wire/windows/inject.h"

enum { PATIENCE_MS = 5000 };

static HANDLE open_process(uint32_t pid, struct error *error) {
    HANDLE process = OpenProcess(PROCESS_CREATE_THREAD | PROCESS_QUERY_INFORMATION |
                                     PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE,
                                 FALSE, pid);
    if (!process)
        error_set_windows(error, "it cannot be opened");
    return process;
}

static bool run(HANDLE process, uint64_t routine, void *argument, DWORD *result,
                struct error *error) {
    HANDLE thread =
        CreateRemoteThread(process, NULL, 0, (LPTHREAD_START_ROUTINE)routine, argument, 0, NULL);
    if (!thread)
        return error_set_windows(error, "no thread can be started in it");
    bool has_ended = WaitForSingleObject(thread, PATIENCE_MS) == WAIT_OBJECT_0 &&
                     GetExitCodeThread(thread, result);
    CloseHandle(thread);
    return has_ended || error_set(error, "a new thread in it was held up, as by the loader's lock");
}

// kernel32 lies at the same address in all processes.
static bool load(HANDLE process, const wchar_t *library, struct error *error) {
    uint32_t obstacle = inject_obstacle(process);
    if (obstacle)
        return error_set(error, "%s", untraced_reason("", obstacle));
    size_t size = (wcslen(library) + 1) * sizeof *library;
    void *path = VirtualAllocEx(process, NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!path || !WriteProcessMemory(process, path, library, size, NULL))
        return error_set_windows(error, "its memory cannot be written");
    void *routine = SYSTEM_FUNCTION(routine, L"kernel32.dll", "LoadLibraryW");
    if (!run(process, (uintptr_t)routine, path, &(DWORD){0}, error))
        return false; // it may yet read the path
    VirtualFreeEx(process, path, 0, MEM_RELEASE);
    return mark_in_process(process, SECTION_OF_CONTROL) ||
           error_set(error, "it could not load weft's DLL");
}

bool remote_hooks_load(uint32_t pid, const wchar_t *library, struct error *error) {
    HANDLE process = open_process(pid, error);
    if (!process)
        return false;
    bool is_loaded = mark_in_process(process, SECTION_OF_CONTROL) || load(process, library, error);
    CloseHandle(process);
    return is_loaded;
}

static bool control(uint32_t pid, bool turns_on, struct error *error) {
    HANDLE process = open_process(pid, error);
    if (!process)
        return false;
    DWORD is_on = false;
    uint64_t routine = mark_in_process(process, SECTION_OF_CONTROL);
    error_set(error, "weft's DLL could not join the recording");
    if (routine)
        run(process, routine, turns_on ? process : NULL, &is_on, error);
    CloseHandle(process);
    return is_on == true;
}

bool remote_hooks_turn_on(uint32_t pid, struct error *error) {
    return control(pid, true, error);
}

void remote_hooks_turn_off(uint32_t pid) {
    struct error ignored;
    control(pid, false, &ignored);
}
