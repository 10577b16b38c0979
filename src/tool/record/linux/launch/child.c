#include "record/linux/launch/child.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become_program(int link, char *const *argv, char *const *additions,
                                     const struct inheritance *inheritance) {
    for (; *additions; additions++)
        putenv(*additions);
    char go;
    if (read(link, &go, sizeof go) == sizeof go) {
        sigaction(SIGCHLD, &inheritance->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
        execvp(argv[0], argv);
        send(link, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(EXIT_FAILURE);
}

bool child_fork(struct child *child, char *const *argv, char *const *additions,
                const struct inheritance *inheritance, struct error *error) {
    int links[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, links) != 0 || (child->pid = fork()) < 0)
        return error_set_errno(error, "cannot start a process");
    close(links[child->pid ? 1 : 0]);
    if (!child->pid)
        become_program(links[1], argv, additions, inheritance);
    child->link = links[0];
    return true;
}

int child_release(struct child *child) {
    int failure = 0;
    send(child->link, "", 1, MSG_NOSIGNAL);
    // A successful exec closes the other end.
    if (TEMP_FAILURE_RETRY(read(child->link, &failure, sizeof failure)) == sizeof failure)
        child_cancel(child);
    else
        close(child->link);
    return failure;
}

void child_cancel(struct child *child) {
    close(child->link);
    waitpid(child->pid, NULL, 0);
}
