// How a process ended is told only to its parent, so the parent passes it on.
#include "hooks/linux/environment.h"
#include "hooks/linux/next.h"
#include "runtime/front.h"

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

static pid_t pass_on(pid_t child, const int *status) {
    if (child > 0)
        report(child, *status);
    return child;
}

HOOK pid_t wait(int *stat_loc) {
    int own, *status = stat_loc ? stat_loc : &own;
    return pass_on(next_wait()(status), status);
}

HOOK pid_t waitpid(pid_t pid, int *stat_loc, int options) {
    int own, *status = stat_loc ? stat_loc : &own;
    return pass_on(next_waitpid()(pid, status, options), status);
}

HOOK pid_t wait3(int *stat_loc, int options, struct rusage *usage) {
    int own, *status = stat_loc ? stat_loc : &own;
    return pass_on(next_wait3()(status, options, usage), status);
}

HOOK pid_t wait4(pid_t pid, int *stat_loc, int options, struct rusage *usage) {
    int own, *status = stat_loc ? stat_loc : &own;
    return pass_on(next_wait4()(pid, status, options, usage), status);
}

HOOK int waitid(idtype_t idtype, id_t id, siginfo_t *infop, int options) {
    siginfo_t own, *info = infop ? infop : &own;
    int result = next_waitid()(idtype, id, info, options);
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
    int status = next_system()(command);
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
