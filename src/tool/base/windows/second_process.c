#include "base/windows/second_process.h"

#include "base/array.h"
#include "base/memory.h"
#include "os/windows/ntdll.h"

static HANDLE create(const char *command, STARTUPINFOEXA *startup, DWORD flags) {
    char *program = memory_zeroed(LONGEST_TEXT_UNITS, 1), *line = string_copy(command);
    GetModuleFileNameA(NULL, program, LONGEST_TEXT_UNITS);
    PROCESS_INFORMATION started = {0};
    if (CreateProcessA(program, line, NULL, NULL, TRUE, flags | EXTENDED_STARTUPINFO_PRESENT, NULL,
                       NULL, &startup->StartupInfo, &started))
        CloseHandle(started.hThread);
    free(line);
    free(program);
    return started.hProcess;
}

HANDLE second_process_start(const char *command, const HANDLE *inherited, size_t count,
                            bool speaks) {
    ARRAY(HANDLE) handles = {0};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&handles, inherited[i]);
    HANDLE self = GetCurrentProcess(), errors = NULL, process = NULL;
    if (speaks && DuplicateHandle(self, GetStdHandle(STD_ERROR_HANDLE), self, &errors, 0, TRUE,
                                  DUPLICATE_SAME_ACCESS))
        ARRAY_PUSH(&handles, errors);
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXA startup = {
        .StartupInfo = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdError = errors},
        .lpAttributeList = memory_zeroed(1, size)};
    if (InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size)) {
        if (UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                      handles.items, handles.count * sizeof(HANDLE), NULL, NULL))
            process =
                create(command, &startup, speaks ? CREATE_NEW_PROCESS_GROUP : DETACHED_PROCESS);
        DeleteProcThreadAttributeList(startup.lpAttributeList);
    }
    if (errors)
        CloseHandle(errors);
    free(startup.lpAttributeList);
    ARRAY_FREE(&handles);
    return process;
}
