#include "cli/live_view.h"

#include "base/text.h"
#include "cli/desktop.h"
#include "cli/serving.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static void serve(int link, const char *path) {
    // The program's pipes must close when it closes them, and a Ctrl-C is for the program.
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    setsid();
    if (read(link, &(char){0}, 1) == 1)
        serving_follow(path, link);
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
        close((int)view->link);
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

bool live_view_prepare(struct live_view *view, const char *path) {
    struct error error;
    if (serving_can_follow(path, &error) && fork_viewer(view, path, &error))
        return true;
    text_say("%s", error.message);
    return false;
}

void live_view_release(struct live_view *view) {
    if (view->link && !view->is_released)
        send((int)view->link, "", 1, MSG_NOSIGNAL);
    view->is_released = true;
}

void live_view_linger(struct live_view *view) {
    if (!view->link)
        return;
    intptr_t endings = desktop_catch_endings();
    live_view_release(view);
    text_say("the viewer goes on; Ctrl-C stops it");
    desktop_wait(endings, view->link, -1);
}
