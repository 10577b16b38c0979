// A program that the runtime cannot enter never reports itself, so whoever starts it does.
// After vfork these run on the parent's memory, and their records join the parent's stream.
#include "hooks/linux/next.h"
#include "os/linux/invitation.h"
#include "runtime/front.h"
#include "wire/layout.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

DECLARE_NEXT(execve)
DECLARE_NEXT(execvpe)
DECLARE_NEXT(posix_spawn)
DECLARE_NEXT(posix_spawnp)

#define PRELOAD "LD_PRELOAD="

// The start of this process's LD_PRELOAD entry, up to the last of weft's libraries.
static char own_preload[4096];

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static char *const *find_entry(char *const *environment, const char *start) {
    for (; environment && *environment; environment++)
        if (starts_with(*environment, start))
            return environment;
    return NULL;
}

static size_t length_of_own_libraries(const char *entry) {
    size_t length = 0;
    for (const char *next = entry; *next; next = entry + length + (entry[length] != '\0')) {
        const char *end = next + strcspn(next, ": "), *own = strstr(next, INVITATION_LIBRARY);
        if (!own || own > end)
            break;
        length = (size_t)(end - entry);
    }
    return length;
}

__attribute__((constructor)) static void keep_own_preload(void) {
    char *const *entry = find_entry(environ, PRELOAD);
    if (entry && length_of_own_libraries(*entry) < sizeof own_preload)
        memcpy(own_preload, *entry, length_of_own_libraries(*entry));
}

struct launch {
    const char *path;
    char *const *argv;
    int (*run)(const struct launch *launch, char *const *environment);
    bool searches; // of an exec
    // Of a spawn
    __typeof__(posix_spawn) *spawn;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

// A launcher that sets LD_PRELOAD for a library of its own would put weft's behind it, or drop
// them. One that removes the variable or the invitation means it. The stack is all there is after
// vfork.
static int launch_with(const struct launch *launch, char *const *environment) {
    char *const *entry = find_entry(environment, PRELOAD);
    if (!entry || !*own_preload || !(*entry)[strlen(PRELOAD)] || length_of_own_libraries(*entry) ||
        !find_entry(environment, INVITATION_VARIABLE "="))
        return launch->run(launch, environment);
    size_t count = 1, own = strlen(own_preload), theirs = strlen(*entry) - strlen(PRELOAD) + 1;
    while (environment[count - 1])
        count++;
    char **mended = memcpy(alloca(count * sizeof *mended), environment, count * sizeof *mended);
    char *joined = mended[entry - environment] = memcpy(alloca(own + 1 + theirs), own_preload, own);
    joined[own] = ':';
    memcpy(joined + own + 1, *entry + strlen(PRELOAD), theirs);
    return launch->run(launch, mended);
}

static void report_launch(uint32_t pid, uint64_t flags, const char *path,
                          char *const *environment) {
    char *const *preload = find_entry(environment, PRELOAD);
    if (!preload || !strstr(*preload, INVITATION_LIBRARY))
        flags |= WIRE_LAUNCH_NO_PRELOAD;
    if (!find_entry(environment, INVITATION_VARIABLE "="))
        flags |= WIRE_LAUNCH_NO_INVITATION;
    front_record(&(struct event){.kind = WIRE_LAUNCH,
                                 .values = {pid, flags},
                                 .text = path,
                                 .length = path ? strnlen(path, WIRE_MAX_SITE_TEXT) : 0});
}

static int run_exec(const struct launch *launch, char *const *environment) {
    report_launch(os_process_id(), 0, launch->path, environment);
    int result = (launch->searches ? next_execvpe() : next_execve())(launch->path, launch->argv,
                                                                     environment);
    front_record(&(struct event){.kind = WIRE_LAUNCH_FAILED, .values = {os_process_id()}});
    return result;
}

static int exec(const char *path, bool searches, char *const *argv, char *const *environment) {
    return launch_with(
        &(struct launch){.path = path, .argv = argv, .run = run_exec, .searches = searches},
        environment);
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

static int run_spawn(const struct launch *launch, char *const *environment) {
    pid_t own, *child = launch->pid ? launch->pid : &own;
    int failure = launch->spawn(child, launch->path, launch->actions, launch->attributes,
                                launch->argv, environment);
    if (!failure)
        report_launch((uint32_t)*child, WIRE_LAUNCH_DONE, launch->path, environment);
    return failure;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `file` is the name that libc gives the parameter
#define SPAWNING_HOOK(name, next, file)                                                            \
    HOOK __typeof__(posix_spawn) name;                                                             \
    int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,         \
             const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {             \
        return launch_with(                                                                        \
            &(struct launch){file, argv, run_spawn, false, next(), pid, file_actions, attrp},      \
            envp);                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define OLD_SPAWNING_HOOK(name)                                                                    \
    ARCH_IF_OLD_LIBC(DECLARE_OLD(name) SPAWNING_HOOK(old_hook_##name, next_old_##name, path))

SPAWNING_HOOK(posix_spawn, next_posix_spawn, path)
SPAWNING_HOOK(posix_spawnp, next_posix_spawnp, file)
// These give a file that is no program to the shell.
OLD_SPAWNING_HOOK(posix_spawn)
OLD_SPAWNING_HOOK(posix_spawnp)
