// For processes in which the runtime is, since one may have left the job that tells of the others.
#include "record/tasks/watches.h"

#include "record/drain/clock.h"

#include <windows.h>

void watches_add(struct tasks *tasks, struct process *process) {
    ARRAY_EACH (watch, &tasks->watches)
        if (watch->process == process->row.id)
            return;
    if (process->is_gone)
        return;
    HANDLE handle =
        OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, process->row.pid);
    if (handle)
        ARRAY_PUSH(&tasks->watches, (struct watch){(intptr_t)handle, process->row.id, false});
    else if (GetLastError() == ERROR_INVALID_PARAMETER)
        registry_end_process(tasks, process, TRACE_ENDED_UNSEEN, 0, clock_now_ns(tasks->clock));
}

void watches_reap(struct tasks *tasks, struct process *process, uint32_t status, int64_t time_ns) {
    registry_end_process(tasks, process, TRACE_EXITED, status, time_ns);
}

// True once there is no more to learn.
static bool check(struct tasks *tasks, const struct watch *watch) {
    struct process *process = registry_process(tasks, watch->process);
    DWORD status;
    if (!process)
        return true;
    if (WaitForSingleObject((HANDLE)watch->handle, 0) != WAIT_OBJECT_0)
        return false;
    if (GetExitCodeProcess((HANDLE)watch->handle, &status))
        watches_reap(tasks, process, status, clock_now_ns(tasks->clock));
    registry_mark_gone(tasks, process);
    return true;
}

void watches_check(struct tasks *tasks) {
    size_t kept = 0;
    ARRAY_EACH (watch, &tasks->watches) {
        if (check(tasks, watch))
            CloseHandle((HANDLE)watch->handle);
        else
            tasks->watches.items[kept++] = *watch;
    }
    tasks->watches.count = kept;
}

void watches_free(struct tasks *tasks) {
    ARRAY_EACH (watch, &tasks->watches)
        CloseHandle((HANDLE)watch->handle);
    ARRAY_FREE(&tasks->watches);
}
