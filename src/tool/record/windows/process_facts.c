#include "record/windows/process_facts.h"

#include "base/command.h"
#include "base/memory.h"
#include "os/windows/command_line.h"
#include "os/windows/ntdll.h"
#include "record/tasks/registry.h"

char *process_command(HANDLE process) {
    PEB block;
    RTL_USER_PROCESS_PARAMETERS parameters;
    if (!ReadProcessMemory(process, ntdll_process_facts(process).PebBaseAddress, &block,
                           sizeof block, NULL) ||
        !ReadProcessMemory(process, block.ProcessParameters, &parameters, sizeof parameters, NULL))
        return NULL;
    // Until the process has set itself up, this may be an offset.
    const char *remote = (const char *)parameters.CommandLine.Buffer;
    if ((uintptr_t)remote < 4 * LONGEST_TEXT_UNITS &&
        remote < (const char *)block.ProcessParameters)
        remote += (uintptr_t)block.ProcessParameters;
    wchar_t *line = memory_zeroed(LONGEST_TEXT_UNITS + 1, sizeof *line);
    char *arguments = memory_zeroed(3 * LONGEST_TEXT_UNITS + 1, 1), *command = NULL;
    // It may also be moving the line just now.
    if (parameters.CommandLine.Length &&
        ReadProcessMemory(process, remote, line, parameters.CommandLine.Length, NULL) &&
        wcslen(line) * sizeof *line == parameters.CommandLine.Length)
        command = command_of_bytes(arguments,
                                   command_line_split(line, arguments, 3 * LONGEST_TEXT_UNITS));
    free(arguments);
    free(line);
    return command;
}

// 0 if it is not known.
static uint32_t first_tid_of(HANDLE process) {
    NTSTATUS(NTAPI * next)
    (HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE *) =
        SYSTEM_FUNCTION(next, L"ntdll.dll", "NtGetNextThread");
    HANDLE thread;
    if (!next || next(process, NULL, THREAD_QUERY_LIMITED_INFORMATION, 0, 0, &thread) != 0)
        return 0;
    uint32_t tid = GetThreadId(thread);
    CloseHandle(thread);
    return tid;
}

void process_describe(struct tasks *tasks, HANDLE handle, const char *command) {
    char program[4 * MAX_PATH] = "";
    QueryFullProcessImageNameA(handle, 0, program, &(DWORD){sizeof program});
    uint32_t tid = first_tid_of(handle);
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process_at(tasks, GetProcessId(handle), INT64_MAX);
    if (process && !process->image_number && *program) {
        registry_name_process(tasks, process, program);
        registry_set_command(tasks, process, command ? command : program);
    }
    if (process && tid)
        registry_claim_first_thread(tasks, process, tid);
    pthread_mutex_unlock(&tasks->lock);
}
