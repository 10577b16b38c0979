#include "record/windows/family.h"

#include "base/command.h"
#include "base/memory.h"
#include "base/windows/errors.h"
#include "os/windows/command_line.h"
#include "os/windows/ntdll.h"
#include "record/tasks/registry.h"
#include "record/tasks/watches.h"
#include "record/windows/lifetimes.h"
#include "record/windows/process_facts.h"
#include "record/windows/sampler.h"
#include "trace/deaths.h"

enum packet { PACKET_OF_JOB = 1, PACKET_OF_END, PACKET_OF_INTERRUPTION };
enum { READING_PAUSE_MS = 2, MOST_READINGS = 1000 };

// While its handle is open, its pid is not given out again.
struct member {
    HANDLE process, wait, port;
    uint32_t pid, readings;
};

bool family_create(struct family *family, struct error *error) {
    *family = (struct family){.job = CreateJobObjectW(NULL, NULL),
                              .port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 1)};
    // A program that asks to start a child outside any job must not be refused.
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    JOBOBJECT_ASSOCIATE_COMPLETION_PORT link = {(void *)PACKET_OF_JOB, family->port};
    return (family->job && family->port &&
            SetInformationJobObject(family->job, JobObjectExtendedLimitInformation, &limits,
                                    sizeof limits) &&
            SetInformationJobObject(family->job, JobObjectAssociateCompletionPortInformation, &link,
                                    sizeof link)) ||
           error_set_windows(error, "cannot make a job object");
}

static void CALLBACK tell_of_end(void *member, BOOLEAN has_timed_out) {
    (void)has_timed_out;
    PostQueuedCompletionStatus(((struct member *)member)->port, 0, PACKET_OF_END, member);
}

// The job tells of ends too, but Windows does not promise that its messages arrive.
static void await_end(struct member *member) {
    if (!RegisterWaitForSingleObject(&member->wait, member->process, tell_of_end, member, INFINITE,
                                     WT_EXECUTEONLYONCE | WT_EXECUTEINWAITTHREAD))
        memory_fail();
}

static struct member *add_member(struct family *family, HANDLE process) {
    struct member *member = memory_zeroed(1, sizeof *member);
    *member = (struct member){process, NULL, family->port, GetProcessId(process), 0};
    family->living++;
    await_end(member);
    return member;
}

void family_adopt(struct family *family, struct session *session, HANDLE first) {
    struct error error;
    if (!AssignProcessToJobObject(family->job, first)) {
        error_set_windows(&error, "only children that link weft are recorded, for lack of a job");
        session_say_and_note(session, error.message);
    }
    add_member(family, first);
}

// A little early rather than late, so that what the process says of itself falls within its life.
static int64_t start_ns_of(HANDLE process, const struct tick_clock *clock) {
    int64_t now_ns = clock_now_ns(clock);
    FILETIME created = {0}, unused;
    GetProcessTimes(process, &created, &unused, &unused, &unused);
    int64_t age_ns = age_ns_of(file_time_of(created));
    return age_ns <= now_ns ? now_ns - age_ns : now_ns;
}

// The runtime in it may have spoken first.
static void enter_in_registry(struct tasks *tasks, HANDLE handle, uint32_t pid) {
    uint32_t parent_pid = (uint32_t)ntdll_process_facts(handle).InheritedFromUniqueProcessId;
    int64_t start_ns = start_ns_of(handle, tasks->clock);
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process_at(tasks, pid, INT64_MAX);
    if (!process || process->row.start_ns < start_ns) {
        process = registry_fork(tasks, registry_process_at(tasks, parent_pid, start_ns), pid, true,
                                start_ns);
        process->came_by_exec = true;
    }
    pthread_mutex_unlock(&tasks->lock);
}

// False if it is worth trying again.
static bool describe(struct tasks *tasks, struct member *member) {
    char *command = process_command(member->process);
    process_describe(tasks, member->process, command);
    bool is_done = command || ++member->readings == MOST_READINGS;
    free(command);
    return is_done;
}

// `leaving` may be NULL.
static void describe_unread(struct family *family, struct tasks *tasks,
                            const struct member *leaving) {
    size_t kept = 0;
    ARRAY_EACH (member, &family->unread)
        if (!describe(tasks, *member) && *member != leaving)
            family->unread.items[kept++] = *member;
    family->unread.count = kept;
}

static void take_birth(struct family *family, struct session *session, uint32_t pid) {
    HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, 0, pid);
    if (!process)
        process = OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    BOOL is_member = FALSE;
    if (!process || !IsProcessInJob(process, family->job, &is_member) || !is_member) {
        family->missed++;
        if (process)
            CloseHandle(process);
        return;
    }
    enter_in_registry(session->tasks, process, pid);
    if (session->sampler)
        sampler_follow(session->sampler, pid);
    ARRAY_PUSH(&family->unread, add_member(family, process));
}

static void take_end(struct family *family, struct session *session, struct member *member) {
    UnregisterWaitEx(member->wait, INVALID_HANDLE_VALUE);
    if (!process_has_ended(member->process)) {
        Sleep(1);
        await_end(member);
        return;
    }
    struct tasks *tasks = session->tasks;
    int64_t now_ns = clock_now_ns(&session->clock);
    describe_unread(family, tasks, member);
    DWORD status = 0;
    GetExitCodeProcess(member->process, &status);
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process_at(tasks, member->pid, now_ns);
    if (process) {
        watches_reap(tasks, process, status, now_ns);
        registry_mark_gone(tasks, process);
    }
    pthread_mutex_unlock(&tasks->lock);
    if (member->pid == session->pid && !session->first_has_ended) {
        session->first_has_ended = true;
        session->first_ended_ns = now_ns;
        session->result->exit_status = (int)status;
        session->result->was_killed =
            trace_has_crashed(&(struct trace_process){.ending = TRACE_EXITED, .status = status});
    }
    family->living--;
    CloseHandle(member->process);
    free(member);
    wire_ring_doorbell(session->shared.memory);
}

void family_wait(struct family *family, struct session *session, uint32_t timeout_ms) {
    DWORD message;
    ULONG_PTR packet;
    if (family->unread.count)
        timeout_ms = READING_PAUSE_MS;
    for (OVERLAPPED *about;
         GetQueuedCompletionStatus(family->port, &message, &packet, &about, timeout_ms);
         timeout_ms = 0) {
        uint32_t pid = (uint32_t)(uintptr_t)about;
        if (packet == PACKET_OF_INTERRUPTION)
            session->is_asked_to_end = true;
        else if (packet == PACKET_OF_END)
            take_end(family, session, (struct member *)about);
        else if (message == JOB_OBJECT_MSG_NEW_PROCESS &&
                 (pid != session->pid || session->first_has_ended))
            take_birth(family, session, pid);
    }
    describe_unread(family, session->tasks, NULL);
    if (!session->attached_command)
        session->has_survivors = family->living != 0;
}

void family_interrupt(const struct family *family) {
    PostQueuedCompletionStatus(family->port, 0, PACKET_OF_INTERRUPTION, NULL);
}
