// How a process ended is told only to its parent, so the parent passes it on.
#include "hooks/linux/environment.h"
#include "hooks/linux/next.h"
#include "runtime/core.h"
#include "runtime/front.h"
#include "wire/waits.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

DECLARE_NEXT(wait)
DECLARE_NEXT(waitpid)
DECLARE_NEXT(wait3)
DECLARE_NEXT(wait4)
DECLARE_NEXT(waitid)
DECLARE_NEXT(system)
DECLARE_NEXT(popen)
DECLARE_NEXT(pclose)

static void report(pid_t child, int status) {
    if (WIFEXITED(status) || WIFSIGNALED(status))
        front_record(&(struct event){.kind = WIRE_CHILD_ENDED,
                                     .values = {(uint64_t)child, (uint32_t)status}});
}

// Every recording says which child a thread has waited for. With --waits its hooks do that.
static bool begin_wait(int options) {
    if (options & WNOHANG || launch_recording.settings.flags & WIRE_RECORDS_WAITS)
        return false;
    front_record(&(struct event){.kind = WIRE_BARE_BLOCKING_CALL,
                                 .values = {wire_subject_of(WIRE_ON_CHILD, 0).word}});
    return true;
}

static void end_wait(bool has_begun, pid_t child) {
    union wire_subject found = wire_subject_of(child < 0 ? WIRE_ON_SIGNAL : WIRE_ON_CHILD,
                                               child > 0 ? (uint64_t)child : 0);
    if (has_begun)
        front_record(&(struct event){.kind = WIRE_BLOCKING_CALL_END, .values = {0, 0, found.word}});
}

static pid_t pass_on(bool has_begun, pid_t child, const int *status) {
    end_wait(has_begun, child);
    if (child > 0)
        report(child, *status);
    return child;
}

HOOK pid_t wait(int *stat_loc) {
    int own, *status = stat_loc ? stat_loc : &own;
    bool has_begun = begin_wait(0);
    return pass_on(has_begun, next_wait()(status), status);
}

HOOK pid_t waitpid(pid_t pid, int *stat_loc, int options) {
    int own, *status = stat_loc ? stat_loc : &own;
    bool has_begun = begin_wait(options);
    return pass_on(has_begun, next_waitpid()(pid, status, options), status);
}

HOOK pid_t wait3(int *stat_loc, int options, struct rusage *usage) {
    int own, *status = stat_loc ? stat_loc : &own;
    bool has_begun = begin_wait(options);
    return pass_on(has_begun, next_wait3()(status, options, usage), status);
}

HOOK pid_t wait4(pid_t pid, int *stat_loc, int options, struct rusage *usage) {
    int own, *status = stat_loc ? stat_loc : &own;
    bool has_begun = begin_wait(options);
    return pass_on(has_begun, next_wait4()(pid, status, options, usage), status);
}

HOOK int waitid(idtype_t idtype, id_t id, siginfo_t *infop, int options) {
    siginfo_t own, *info = infop ? infop : &own;
    bool has_begun = begin_wait(options);
    int result = next_waitid()(idtype, id, info, options);
    end_wait(has_begun, result == 0 ? info->si_pid : -1);
    if (result != 0 || info->si_pid <= 0)
        return result;
    if (info->si_code == CLD_EXITED)
        report(info->si_pid, W_EXITCODE(info->si_status, 0));
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        report(info->si_pid, W_EXITCODE(0, info->si_status));
    return result;
}

// These start and wait inside libc, and keep the pid to themselves.
HOOK int system(const char *command) {
    environment_prepare_own();
    front_record(&(struct event){.kind = WIRE_BARE_BLOCKING_CALL,
                                 .values = {wire_subject_of(WIRE_ON_CHILD, 0).word}});
    int status = next_system()(command);
    end_wait(true, 0);
    if (command && status != -1)
        report(0, status);
    return status;
}

HOOK FILE *popen(const char *command, const char *modes) {
    environment_prepare_own();
    return next_popen()(command, modes);
}

HOOK int pclose(FILE *stream) {
    int status = next_pclose()(stream);
    if (status != -1)
        report(0, status);
    return status;
}
