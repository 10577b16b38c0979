#include "cli/linux/serving.h"

#include "base/text.h"
#include "cli/options.h"
#include "os/os.h"
#include "record/linux/code/code_reader.h"
#include "symbols/linux/debuginfod.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

bool option_folder(const char *value, void *target, struct error *error) {
    struct stat status;
    if (!option_paths(value, target, error))
        return false;
    if (stat(value, &status) != 0)
        return error_set_errno(error, "cannot open %s", value);
    return S_ISDIR(status.st_mode) || error_set(error, "%s is not a folder", value);
}

static bool is_in_time(void *deadline_ns, uint64_t bytes, uint64_t total) {
    (void)bytes, (void)total;
    return os_clock_ns() < *(const uint64_t *)deadline_ns;
}

static bool fetch_source(const char *build_id, const char *name, struct source_file *source) {
    struct build_id id;
    snprintf(id.text, sizeof id.text, "%s", build_id);
    uint64_t deadline_ns = os_clock_ns() + 10 * NS_PER_S;
    char *path =
        debuginfod_fetch_source(&id, name, (struct fetch_watcher){is_in_time, &deadline_ns});
    struct error ignored;
    bool is_read = path && source_file_read_at(path, source, &ignored);
    source->modified_s = 0; // it is of the very build, however new the copy
    free(path);
    return is_read;
}

struct server_options serving_defaults(const char *path) {
    static const char *const working_folder[] = {".", NULL};
    return (struct server_options){.path = path,
                                   .shown_path = path,
                                   .address = "127.0.0.1",
                                   .source_folders = working_folder,
                                   .fetch_source = fetch_source,
                                   .code_reader = &local_code_reader,
                                   .sql_limit_ns = USUAL_SQL_LIMIT_NS};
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

static char *value_if_set(const char *variable) {
    char *value = getenv(variable);
    return value && *value ? value : NULL;
}

void serving_open_browser(struct server *server) {
    char *browser = value_if_set("BROWSER");
    if (!browser && !value_if_set("DISPLAY") && !value_if_set("WAYLAND_DISPLAY"))
        return;
    if (!browser)
        browser = "xdg-open";
    char *url = server_issue_ticket(server);
    int failure = spawn_apart((char *[]){browser, url, NULL});
    free(url);
    if (failure)
        text_say("cannot run %s: %s; open the URL yourself", browser, strerror(failure));
}

int serving_catch_signals(void) {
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

void serving_wait(int first, int second) {
    struct pollfd descriptors[] = {{first, POLLIN, 0}, {second, POLLIN, 0}};
    while (poll(descriptors, COUNT_OF(descriptors), -1) < 0 && errno == EINTR)
        continue;
}
