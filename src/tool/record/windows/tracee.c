// Starts the program, or attaches to it.
#include "record/tracee.h"

#include "base/memory.h"
#include "base/windows/errors.h"
#include "os/windows/command_line.h"
#include "record/sampling/sampler.h"
#include "record/windows/attach/attaching.h"
#include "record/windows/family.h"
#include "record/windows/injection.h"
#include "record/windows/sampler.h"
#include "record/windows/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>

struct tracee {
    struct family family;
    PROCESS_INFORMATION child;
    bool child_is_held;
    wchar_t *library;
    struct attachment attachment;
};

const char *session_obstacle(const struct session_options *options) {
    return attach_request_is_cpu_wide(&options->attach)
               ? "weft.exe has no --cgroup, --unit or --all"
           : options->attach.pids.count && options->etw
               ? "--etw needs a command, and does not go with -p"
           : options->events.counter_count || *options->events.sampled.name
               ? "weft.exe has no --counters and no --sample-event"
           : options->flight.every_ns ? "weft.exe has no --every"
           : options->memory          ? "weft.exe has no --memory"
           : options->waits && !options->etw
               ? "on Windows --waits needs --etw, from an elevated prompt"
           : options->probes.wire.rule_count ? "weft.exe has no --probe and no --frame-at"
           : options->calls.wire.flags & WIRE_CALLS_VULKAN ? "weft.exe has no --vulkan"
                                                           : NULL;
}

// The handler takes no argument of ours. The port is never closed, so it cannot come too late.
static struct family interrupted;

// The console tells the program as well. When it closes, a process ends as soon as this returns.
static BOOL WINAPI take_console_event(DWORD event) {
    family_interrupt(&interrupted);
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

bool tracee_find(struct session *session, struct error *error) {
    session->tracee = memory_zeroed(1, sizeof *session->tracee);
    struct tracee *tracee = session->tracee;
    session->hook_flags = session->options->locks ? WIRE_RECORDS_LOCKS : 0;
    if (!family_create(&tracee->family, error) ||
        !(attach_request_is_made(&session->options->attach)
              ? attaching_find(&tracee->attachment, session, error)
              : (tracee->library = injection_find_library(L"libweft-hooks.dll", error)) != NULL))
        return false;
    interrupted = session->tracee->family;
    SetConsoleCtrlHandler(take_console_event, TRUE);
    return true;
}

// The end of weft's own command line, so that the program gets every character as it was typed.
static wchar_t *command_line_of(char *const *argv) {
    const wchar_t *line = GetCommandLineW();
    size_t all = 0;
    for (const wchar_t *rest = line; *rest; all++)
        rest = command_line_after(line, all + 1);
    for (; *argv; argv++)
        all--;
    line = command_line_after(line, all);
    return wcscpy(memory_zeroed(wcslen(line) + 1, sizeof *line), line);
}

bool tracee_prepare(struct session *session, struct error *error) {
    struct tracee *tracee = session->tracee;
    if (session->attached_command)
        return true;
    shared_invite(&session->shared);
    STARTUPINFOW startup;
    GetStartupInfoW(&startup);
    wchar_t *line = command_line_of(session->options->argv);
    tracee->child_is_held = CreateProcessW(NULL, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL,
                                           NULL, &startup, &tracee->child);
    if (!tracee->child_is_held) {
        bool is_missing =
            GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND;
        session->result->exec_failure = is_missing ? ENOENT : ENOEXEC;
        error_set_windows(error, "cannot run %s", session->options->argv[0]);
    }
    free(line);
    session->pid = tracee->child.dwProcessId;
    return tracee->child_is_held;
}

// The other ends of those pipes must see the program close them.
static void leave_input_and_output_to_the_program(void) {
    int null = open("NUL", O_RDWR);
    dup2(null, fileno(stdin));
    if (GetStdHandle(STD_OUTPUT_HANDLE) != GetStdHandle(STD_ERROR_HANDLE))
        dup2(null, fileno(stdout));
    close(null);
}

static bool release_child(struct session *session, struct error *error) {
    struct tracee *tracee = session->tracee;
    char *const *argv = session->options->argv;
    int64_t now_ns = clock_now_ns(&session->clock);
    tasks_launched(session->tasks, session->pid, argv[0], argv, now_ns);
    tasks_thread_at(session->tasks, (struct task_id){session->pid, tracee->child.dwThreadId},
                    now_ns);
    injection_make(session, &tracee->child, tracee->library);
    family_adopt(&tracee->family, session, tracee->child.hProcess);
    if (ResumeThread(tracee->child.hThread) == (DWORD)-1)
        return error_set_windows(error, "cannot run %s", argv[0]);
    if (session->sampler)
        sampler_begin(session->sampler, now_ns);
    tracee->child_is_held = false;
    CloseHandle(tracee->child.hThread);
    return true;
}

bool tracee_start(struct session *session, const struct error *why_unsampled, struct error *error) {
    if (session->attached_command ? !attaching_start(&session->tracee->attachment, session, error)
                                  : !release_child(session, error))
        return false;
    session_commit(session, why_unsampled);
    leave_input_and_output_to_the_program();
    return true;
}

void tracee_wait(struct session *session, uint32_t timeout_ms) {
    family_wait(&session->tracee->family, session, timeout_ms);
}

// Of a program that weft has started, all notifications come through the port.
void tracee_look_after(struct session *session) {
    if (session->attached_command)
        attaching_look_after(&session->tracee->attachment, session);
}

void tracee_close(struct session *session) {
    struct tracee *tracee = session->tracee;
    attaching_conclude(&tracee->attachment);
    if (tracee->child_is_held)
        TerminateProcess(tracee->child.hProcess, EXIT_FAILURE);
    if (tracee->family.missed)
        trace_writer_note(session->writer,
                          "%u processes ended before weft could look at them, or were closed to it",
                          tracee->family.missed);
}

void tracee_finish(struct session *session) {
    attaching_finish(&session->tracee->attachment, session);
    free(session->tracee->library);
    free(session->tracee);
}
