#include "cli/live_view.h"

#include "base/text.h"
#include "cli/linux/serving.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RETRY_MS = 50 };

// The file is empty until the recorder's first flush. False if the recorder ends before that.
static bool await_content(int link, const char *path) {
    char signal;
    struct stat status;
    if (read(link, &signal, 1) != 1)
        return false;
    while (stat(path, &status) == 0 && !status.st_size)
        if (poll(&(struct pollfd){link, POLLIN, 0}, 1, RETRY_MS) > 0)
            return false;
    return true;
}

static void serve(int link, const char *path) {
    // The program's pipes must close when it closes them, and a Ctrl-C is for the program.
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    setsid();
    if (!await_content(link, path))
        return;
    struct server_options options = serving_defaults(path);
    struct error error;
    struct server *server = server_start(&options, &error);
    if (!server) {
        text_say("cannot start the viewer: %s", error.message);
        return;
    }
    text_say("viewing at %s", server_url(server));
    serving_open_browser(server);
    serving_wait(link, -1);
}

// Keeps it clear of the standard descriptors, which may have been closed.
static int move_up(int descriptor) {
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

// A grandchild, since the recorder goes on until it has no children left.
static bool fork_viewer(struct live_view *view, const char *path, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return error_set_errno(error, "cannot start the viewer");
    view->link = move_up(ends[0]);
    int link = move_up(ends[1]);
    pid_t child = fork();
    if (child == 0) {
        close(view->link);
        if (fork() == 0)
            serve(link, path);
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        return error_set_errno(error, "cannot start the viewer");
    close(link);
    waitpid(child, NULL, 0);
    return true;
}

static bool can_be_followed(const char *path, struct error *error) {
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           error_set(error, "--view needs a regular file, and %s is none", path);
}

bool live_view_prepare(struct live_view *view, const char *path) {
    struct error error;
    if (server_has_page(&error) && can_be_followed(path, &error) && fork_viewer(view, path, &error))
        return true;
    text_say("%s", error.message);
    return false;
}

void live_view_release(struct live_view *view) {
    if (view->link && !view->is_released)
        send(view->link, "", 1, MSG_NOSIGNAL);
    view->is_released = true;
}

void live_view_linger(struct live_view *view) {
    if (!view->link)
        return;
    int signals = serving_catch_signals();
    live_view_release(view);
    text_say("the viewer goes on; Ctrl-C stops it");
    serving_wait(signals, view->link);
}
