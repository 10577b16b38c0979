// Passes the DLL on to child processes. Every way to start one ends in kernelbase's call of
// NtCreateUserProcess, which leaves the first thread suspended.
#include "hooks/services.h"
#include "hooks/windows/replacements.h"
#include "wire/windows/inject.h"

enum { THREAD_STARTS_SUSPENDED = 1, PATH_UNITS = 1024 };

typedef LONG creator(HANDLE *process, HANDLE *thread, ULONG process_access, ULONG thread_access,
                     void *process_object, void *thread_object, ULONG process_flags,
                     ULONG thread_flags, void *parameters, void *progress, void *attributes);

static creator *next_create;
static wchar_t own_path[PATH_UNITS];

void children_start(void *self) {
    if (GetModuleFileNameW(self, own_path, PATH_UNITS) == PATH_UNITS)
        *own_path = L'\0';
}

// A program that the DLL cannot enter never reports itself, so whoever starts it does.
static void report_launch(HANDLE process, uint32_t obstacle) {
    wchar_t wide[PATH_UNITS];
    char path[3 * PATH_UNITS];
    DWORD units = PATH_UNITS;
    int length = QueryFullProcessImageNameW(process, 0, wide, &units)
                     ? WideCharToMultiByte(CP_UTF8, 0, wide, (int)units, path, sizeof path, 0, 0)
                     : 0;
    for (int i = 0; i < length; i++)
        path[i] = (char)(path[i] == '\\' ? '/' : path[i]);
    weft_hook_record(&(struct event){.kind = WIRE_LAUNCH,
                                     .values = {GetProcessId(process), WIRE_LAUNCH_DONE | obstacle},
                                     .text = path,
                                     .length = (size_t)length});
}

static LONG create_process(HANDLE *process, HANDLE *thread, ULONG process_access,
                           ULONG thread_access, void *process_object, void *thread_object,
                           ULONG process_flags, ULONG thread_flags, void *parameters,
                           void *progress, void *attributes) {
    LONG status =
        next_create(process, thread, process_access, thread_access, process_object, thread_object,
                    process_flags, thread_flags, parameters, progress, attributes);
    // Without parameters it is a clone, which has the DLL.
    if (status < 0 || !parameters)
        return status;
    int error = os_last_error();
    uint32_t obstacle = thread_flags & THREAD_STARTS_SUSPENDED ? inject(*process, *thread, own_path)
                                                               : WIRE_LAUNCH_NO_PRELOAD;
    if (obstacle)
        report_launch(*process, obstacle);
    os_set_last_error(error);
    return status;
}

uint64_t children_replacement(const struct import *import) {
    if (strcmp(import->name, "NtCreateUserProcess") != 0)
        return 0;
    next_create = (creator *)import->function;
    return (uintptr_t)create_process;
}
