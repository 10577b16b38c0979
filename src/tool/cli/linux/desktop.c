#include "cli/desktop.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <unistd.h>

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

bool desktop_is_present(void) {
    return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
}

// In a session of its own, the browser outlives a Ctrl-C that is meant for weft.
static int spawn_apart(char *const *argv) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&files, descriptor, "/dev/null", O_RDWR, 0);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(NULL, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

bool desktop_open_url(const char *browser, const char *url, struct error *error) {
    browser = browser ? browser : "xdg-open";
    errno = spawn_apart((char *[]){(char *)browser, (char *)url, NULL});
    return !errno || error_set_errno(error, "cannot run %s", browser);
}

intptr_t desktop_catch_endings(void) {
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    struct sigaction on_hangup;
    sigaction(SIGHUP, NULL, &on_hangup);
    if (on_hangup.sa_handler != SIG_IGN) // as it is under nohup
        sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    return signalfd(-1, &endings, SFD_CLOEXEC);
}

bool desktop_wait(intptr_t first, intptr_t second, int timeout_ms) {
    struct pollfd descriptors[] = {{(int)first, POLLIN, 0}, {(int)second, POLLIN, 0}};
    int count;
    while ((count = poll(descriptors, COUNT_OF(descriptors), timeout_ms)) < 0 && errno == EINTR)
        continue;
    return count != 0;
}
