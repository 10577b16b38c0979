#include "record/tasks/task_facts.h"

#include "os/windows/ntdll.h"

#include <psapi.h>

const struct task_conventions task_conventions = {.name_bytes = TASK_NAME_BYTES - 1,
                                                  .mapping_function = "VirtualAlloc"};

bool task_name(struct task_id task, char name[TASK_NAME_BYTES]) {
    HRESULT(WINAPI * get)
    (HANDLE, wchar_t **) = SYSTEM_FUNCTION(get, L"kernel32.dll", "GetThreadDescription");
    HANDLE thread = get ? OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, task.tid) : NULL;
    if (!thread)
        return false;
    wchar_t *wide = NULL;
    int bytes = 0;
    if (GetProcessIdOfThread(thread) == task.pid && SUCCEEDED(get(thread, &wide)))
        for (int units = (int)wcsnlen(wide, TASK_NAME_BYTES); units && !bytes; units--)
            bytes = WideCharToMultiByte(CP_UTF8, 0, wide, units, name, TASK_NAME_BYTES - 1, 0, 0);
    LocalFree(wide);
    CloseHandle(thread);
    name[bytes] = '\0';
    return bytes != 0;
}

uint32_t task_parent(uint32_t pid) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    if (!process)
        return 0;
    uint32_t parent = (uint32_t)ntdll_process_facts(process).InheritedFromUniqueProcessId;
    CloseHandle(process);
    return parent;
}

// The working set holds shared pages too, so it is capped by the private memory.
uint64_t task_resident_bytes(uint32_t pid) {
    PROCESS_MEMORY_COUNTERS counters = {0};
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ, FALSE, pid);
    if (!process)
        return 0;
    GetProcessMemoryInfo(process, &counters, sizeof counters);
    CloseHandle(process);
    return counters.WorkingSetSize < counters.PagefileUsage ? counters.WorkingSetSize
                                                            : counters.PagefileUsage;
}

// There are no namespaces.
uint32_t task_outer_tid(uint32_t pid, uint32_t inner_tid) {
    (void)pid;
    return inner_tid;
}

char *task_command(uint32_t pid) {
    (void)pid;
    return NULL;
}
