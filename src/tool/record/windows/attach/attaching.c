#include "record/windows/attach/attaching.h"

#include "base/memory.h"
#include "base/windows/errors.h"
#include "record/tasks/task_facts.h"
#include "record/windows/attach/remote_hooks.h"
#include "record/windows/injection.h"
#include "record/windows/lifetimes.h"
#include "record/windows/process_facts.h"
#include "record/windows/sampler.h"
#include "record/windows/shared_memory.h"

#include <tlhelp32.h>

static HANDLE open_process(uint32_t pid) {
    return OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, pid);
}

static const struct attached_process *find(const struct attachment *attachment, uint32_t pid) {
    ARRAY_EACH (process, &attachment->processes)
        if (process->runtimes.pid == pid)
            return process;
    return NULL;
}

static void add(struct attachment *attachment, HANDLE handle) {
    ARRAY_PUSH(&attachment->processes,
               (struct attached_process){.runtimes.pid = GetProcessId(handle), .handle = handle});
}

bool attaching_find(struct attachment *attachment, struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    ARRAY_EACH (pid, &options->attach.pids) {
        HANDLE handle = *pid == GetCurrentProcessId() ? NULL : open_process(*pid);
        if (!handle && GetLastError() == ERROR_ACCESS_DENIED)
            return error_set(error, "process %u is closed to this user: try an elevated prompt",
                             *pid);
        if (!handle || process_has_ended(handle))
            return error_set(error, "there is no process %u", *pid);
        add(attachment, handle);
    }
    session->pid = options->attach.pids.items[0];
    char *command = process_command(attachment->processes.items->handle);
    session->attached_command = command ? command : string_format("process %u", session->pid);
    return !(options->heap || options->locks) ||
           (attachment->library = injection_find_library(L"libweft-attach.dll", error));
}

static uint64_t creation_time(HANDLE process) {
    FILETIME created = {0}, unused;
    GetProcessTimes(process, &created, &unused, &unused, &unused);
    return file_time_of(created);
}

// A process goes on naming its parent's pid after another has got that.
static bool adopt(struct attachment *attachment, const PROCESSENTRY32 *entry) {
    const struct attached_process *parent = find(attachment, entry->th32ParentProcessID);
    uint32_t pid = entry->th32ProcessID;
    HANDLE handle =
        parent && pid != GetCurrentProcessId() && !find(attachment, pid) ? open_process(pid) : NULL;
    bool is_child = handle && creation_time(handle) >= creation_time(parent->handle) &&
                    !process_has_ended(handle);
    if (is_child)
        add(attachment, handle);
    else if (handle)
        CloseHandle(handle);
    return is_child;
}

static void find_descendants(struct attachment *attachment) {
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    for (bool has_grown = list != INVALID_HANDLE_VALUE; has_grown;) {
        PROCESSENTRY32 entry = {.dwSize = sizeof entry};
        has_grown = false;
        for (bool is_there = Process32First(list, &entry); is_there;
             is_there = Process32Next(list, &entry))
            has_grown |= adopt(attachment, &entry);
    }
    CloseHandle(list);
}

static void introduce(struct session *session, struct attached_process *process) {
    uint32_t pid = process->runtimes.pid;
    char *command = process_command(process->handle);
    int64_t now_ns = clock_now_ns(&session->clock);
    tasks_attached(session->tasks, pid, command ? command : "", false, now_ns);
    process_describe(session->tasks, process->handle, command);
    free(command);
    shared_fill_invitation(&session->shared, process->runtimes.invitation.fields);
    if (session->sampler)
        sampler_follow(session->sampler, pid);
}

static void give_up(struct session *session, struct attached_process *process, const char *what,
                    const char *reason) {
    process->is_given_up = true;
    if (process_has_ended(process->handle))
        return;
    char *line = string_format("no %s of process %u: %s", what, process->runtimes.pid, reason);
    session->result->has_gaps = true;
    session_say_and_note(session, line);
    free(line);
}

static bool claim(struct attached_process *process) {
    if (process->claim)
        return true;
    char *name = string_format("Local\\weft-claim-%u", process->runtimes.pid);
    process->claim = CreateEventA(NULL, FALSE, FALSE, name);
    if (process->claim && GetLastError() == ERROR_ALREADY_EXISTS) {
        CloseHandle(process->claim);
        process->claim = NULL;
    }
    free(name);
    return process->claim;
}

static void invite(const struct attachment *attachment, struct session *session,
                   struct attached_process *process) {
    bool needs_hooks = attachment->library && !process->has_hooks;
    const char *what = !needs_hooks ? "zones" : session->options->heap ? "allocations" : "locks";
    uint32_t pid = process->runtimes.pid;
    struct error error;
    if (!runtimes_find(&process->runtimes) && !needs_hooks)
        return;
    const char *reason = !claim(process) ? "another recorder has them" : NULL;
    if (!reason && needs_hooks && !remote_hooks_load(pid, attachment->library, &error))
        reason = error.message;
    if (!reason && runtimes_find(&process->runtimes))
        reason = runtimes_invite(&process->runtimes);
    if (!reason && needs_hooks && !(process->has_hooks = remote_hooks_turn_on(pid, &error)))
        reason = error.message;
    if (reason)
        give_up(session, process, what, reason);
}

static void release(struct attached_process *process) {
    runtimes_withdraw(&process->runtimes);
    if (process->claim)
        CloseHandle(process->claim);
    CloseHandle(process->handle);
}

static void forget_ended(struct attachment *attachment, struct session *session) {
    size_t kept = 0;
    ARRAY_EACH (process, &attachment->processes) {
        if (process_has_ended(process->handle))
            release(process);
        else
            attachment->processes.items[kept++] = *process;
    }
    attachment->processes.count = kept;
    session->has_survivors = kept;
    ARRAY_EACH (pid, &session->options->attach.pids)
        if (find(attachment, *pid))
            return;
    if (!session->first_has_ended)
        session->first_ended_ns = clock_now_ns(&session->clock);
    session->first_has_ended = true;
}

void attaching_look_after(struct attachment *attachment, struct session *session) {
    if (!session->options->attach.omits_children)
        find_descendants(attachment);
    ARRAY_EACH (process, &attachment->processes) {
        if (!process->runtimes.invitation.fields[INVITATION_PID])
            introduce(session, process);
        if (!process->is_given_up)
            invite(attachment, session, process);
    }
    forget_ended(attachment, session);
}

bool attaching_start(struct attachment *attachment, struct session *session, struct error *error) {
    attaching_look_after(attachment, session);
    bool has_source = session->sampler;
    ARRAY_EACH (process, &attachment->processes)
        has_source |= process->runtimes.copies.count && !process->is_given_up;
    if (!has_source)
        return error_set(error, "nothing to record of process %u: no zones, and no samples",
                         session->pid);
    session->attached_ns = clock_now_ns(&session->clock);
    if (attachment->processes.count > 1)
        session_notice(session, "attached to %zu processes; Ctrl-C detaches",
                       attachment->processes.count);
    else
        session_notice(session, "attached to process %u; Ctrl-C detaches", session->pid);
    return true;
}

void attaching_conclude(struct attachment *attachment) {
    ARRAY_EACH (process, &attachment->processes)
        if (process->has_hooks)
            remote_hooks_turn_off(process->runtimes.pid);
}

void attaching_finish(struct attachment *attachment, struct session *session) {
    bool has_invited = false;
    ARRAY_EACH (process, &attachment->processes) {
        has_invited |= process->claim != NULL;
        release(process);
    }
    if (has_invited)
        wire_shut(session->shared.memory, &session->shared.settings,
                  wire_slot_count(&session->shared.settings));
    ARRAY_FREE(&attachment->processes);
    free(attachment->library);
    free(session->attached_command);
}
