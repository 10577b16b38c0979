// A program that the runtime cannot enter never reports itself, so whoever starts it does.
// After vfork these run on the parent's memory, and their records join the parent's stream.
#include "hooks/next.h"
#include "os/linux/invitation.h"
#include "runtime/front.h"
#include "wire/layout.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

DECLARE_NEXT(execve)
DECLARE_NEXT(execv)
DECLARE_NEXT(execvp)
DECLARE_NEXT(execvpe)

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static uint64_t what_is_lacking(char *const *environment) {
    uint64_t flags = WIRE_LAUNCH_NO_INVITATION | WIRE_LAUNCH_NO_PRELOAD;
    for (; environment && *environment; environment++) {
        if (starts_with(*environment, INVITATION_VARIABLE "="))
            flags &= ~(uint64_t)WIRE_LAUNCH_NO_INVITATION;
        if (starts_with(*environment, "LD_PRELOAD=") && strstr(*environment, "libweft-core"))
            flags &= ~(uint64_t)WIRE_LAUNCH_NO_PRELOAD;
    }
    return flags;
}

static void report_launch(uint32_t pid, uint64_t flags, const char *path,
                          char *const *environment) {
    front_record(&(struct event){.kind = WIRE_LAUNCH,
                                 .values = {pid, flags | what_is_lacking(environment)},
                                 .text = path,
                                 .length = path ? strnlen(path, WIRE_MAX_SITE_TEXT) : 0});
}

static void report_exec(const char *path, char *const *environment) {
    report_launch(os_process_id(), 0, path, environment);
}

// exec returns only if it fails.
static int report_failure(int result) {
    front_record(&(struct event){.kind = WIRE_LAUNCH_FAILED, .values = {os_process_id()}});
    return result;
}

HOOK int execve(const char *path, char *const argv[], char *const envp[]) {
    report_exec(path, envp);
    return report_failure(next_execve()(path, argv, envp));
}

HOOK int execv(const char *path, char *const argv[]) {
    report_exec(path, environ);
    return report_failure(next_execv()(path, argv));
}

HOOK int execvp(const char *file, char *const argv[]) {
    report_exec(file, environ);
    return report_failure(next_execvp()(file, argv));
}

HOOK int execvpe(const char *file, char *const argv[], char *const envp[]) {
    report_exec(file, envp);
    return report_failure(next_execvpe()(file, argv, envp));
}

enum listed { LISTED, LISTED_WITH_SEARCH, LISTED_WITH_ENVIRONMENT };

static int exec_listed(enum listed form, const char *path, const char *first, va_list rest) {
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    for (const char *argument = first; argument; count++)
        argument = va_arg(counting, const char *);
    va_end(counting);
    char **argv = alloca(count * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    char *const *envp = form == LISTED_WITH_ENVIRONMENT ? va_arg(rest, char *const *) : environ;
    report_exec(path, envp);
    return report_failure(
        (form == LISTED_WITH_SEARCH ? next_execvpe() : next_execve())(path, argv, envp));
}

// NOLINTBEGIN(bugprone-macro-parentheses): `path` is the name that libc gives the parameter
#define LISTING_HOOK(name, path, form)                                                             \
    HOOK int name(const char *path, const char *arg, ...) {                                        \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = exec_listed(form, path, arg, rest);                                           \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

#define SPAWNING_HOOK(name, path)                                                                  \
    DECLARE_NEXT(name)                                                                             \
    HOOK int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,    \
                  const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {        \
        pid_t own, *child = pid ? pid : &own;                                                      \
        int failure = next_##name()(child, path, file_actions, attrp, argv, envp);                 \
        if (!failure)                                                                              \
            report_launch((uint32_t)*child, WIRE_LAUNCH_DONE, path, envp);                         \
        return failure;                                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

LISTING_HOOK(execl, path, LISTED)
LISTING_HOOK(execlp, file, LISTED_WITH_SEARCH)
LISTING_HOOK(execle, path, LISTED_WITH_ENVIRONMENT)
SPAWNING_HOOK(posix_spawn, path)
SPAWNING_HOOK(posix_spawnp, file)
