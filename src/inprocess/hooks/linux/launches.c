// A program that the runtime cannot enter never reports itself, so whoever starts it does.
// After vfork these run on the parent's memory, and their records join the parent's stream.
#include "hooks/linux/environment.h"
#include "hooks/linux/next.h"
#include "runtime/front.h"
#include "wire/layout.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

DECLARE_NEXT(execve)
DECLARE_NEXT(execvpe)
DECLARE_NEXT(posix_spawn)
DECLARE_NEXT(posix_spawnp)

struct launch {
    const char *path;
    char *const *argv;
    bool searches; // of an exec
    // Of a spawn
    __typeof__(posix_spawn) *spawn;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static void report_launch(uint32_t pid, uint64_t flags, const char *path) {
    front_record(&(struct event){.kind = WIRE_LAUNCH,
                                 .values = {pid, flags},
                                 .text = path,
                                 .length = path ? strnlen(path, WIRE_MAX_SITE_TEXT) : 0});
}

static int run_exec(const void *context, char *const *environment, uint64_t flags) {
    const struct launch *launch = context;
    report_launch(os_process_id(), flags, launch->path);
    int result = (launch->searches ? next_execvpe() : next_execve())(launch->path, launch->argv,
                                                                     environment);
    front_record(&(struct event){.kind = WIRE_LAUNCH_FAILED, .values = {os_process_id()}});
    return result;
}

static int exec(const char *path, bool searches, char *const *argv, char *const *environment) {
    return environment_launch(environment, run_exec,
                              &(struct launch){.path = path, .argv = argv, .searches = searches});
}

HOOK int execve(const char *path, char *const argv[], char *const envp[]) {
    return exec(path, false, argv, envp);
}

HOOK int execv(const char *path, char *const argv[]) {
    return exec(path, false, argv, environ);
}

HOOK int execvp(const char *file, char *const argv[]) {
    return exec(file, true, argv, environ);
}

HOOK int execvpe(const char *file, char *const argv[], char *const envp[]) {
    return exec(file, true, argv, envp);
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
    return exec(path, form == LISTED_WITH_SEARCH, argv, envp);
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
// NOLINTEND(bugprone-macro-parentheses)

LISTING_HOOK(execl, path, LISTED)
LISTING_HOOK(execlp, file, LISTED_WITH_SEARCH)
LISTING_HOOK(execle, path, LISTED_WITH_ENVIRONMENT)

static int run_spawn(const void *context, char *const *environment, uint64_t flags) {
    const struct launch *launch = context;
    pid_t own, *child = launch->pid ? launch->pid : &own;
    int failure = launch->spawn(child, launch->path, launch->actions, launch->attributes,
                                launch->argv, environment);
    if (!failure)
        report_launch((uint32_t)*child, flags | WIRE_LAUNCH_DONE, launch->path);
    return failure;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `file` is the name that libc gives the parameter
#define SPAWNING_HOOK(name, next, file)                                                            \
    HOOK __typeof__(posix_spawn) name;                                                             \
    int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,         \
             const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {             \
        return environment_launch(                                                                 \
            envp, run_spawn,                                                                       \
            &(struct launch){file, argv, false, next(), pid, file_actions, attrp});                \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define OLD_SPAWNING_HOOK(name)                                                                    \
    ARCH_IF_OLD_LIBC(DECLARE_OLD(name) SPAWNING_HOOK(old_hook_##name, next_old_##name, path))

SPAWNING_HOOK(posix_spawn, next_posix_spawn, path)
SPAWNING_HOOK(posix_spawnp, next_posix_spawnp, file)
// These give a file that is no program to the shell.
OLD_SPAWNING_HOOK(posix_spawn)
OLD_SPAWNING_HOOK(posix_spawnp)
