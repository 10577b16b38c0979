#include "cli/viewer_process.h"

#include "cli/serving.h"

#include <fcntl.h>
#include <stdlib.h>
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
bool viewer_process_start(intptr_t *link, const char *path, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return error_set_errno(error, "cannot start the viewer");
    *link = move_up(ends[0]);
    int other_end = move_up(ends[1]);
    pid_t child = fork();
    if (child == 0) {
        close((int)*link);
        if (fork() == 0)
            serve(other_end, path);
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        return error_set_errno(error, "cannot start the viewer");
    close(other_end);
    waitpid(child, NULL, 0);
    return true;
}

void viewer_process_release(intptr_t link) {
    send((int)link, "", 1, MSG_NOSIGNAL);
}
