#include "record/linux/launch/sentinel.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// A service manager signals the processes one by one, and the recorder first.
enum { LATE_SIGNAL_NS = 10000000, ANSWER_TIMEOUT_MS = 1000 };

struct question {
    int number;
    pid_t sender;
    bool is_seen;
};

// Otherwise `pkill weft` would reach it too, and look like a signal to the group.
static void change_name(void) {
    static const char name[] = "signal-sentinel";
    prctl(PR_SET_NAME, name);
    char *arguments = program_invocation_name;
    size_t room = environ[0] > arguments ? (size_t)(environ[0] - arguments) : strlen(arguments);
    memset(arguments, 0, room);
    memcpy(arguments, name, room > sizeof name ? sizeof name : 0);
}

// glibc has closefrom() only since 2.34.
static void close_all_but_input(void) {
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int descriptor = atoi(entry->d_name);
        if (descriptor > STDIN_FILENO && descriptor != dirfd(folder))
            close(descriptor);
    }
    if (folder)
        closedir(folder);
}

static _Noreturn void answer_questions(int link) {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    change_name();
    // The other ends of the program's pipes must see it close them.
    dup2(link, STDIN_FILENO);
    close_all_but_input();
    for (struct question question; read(STDIN_FILENO, &question, sizeof question) > 0;) {
        siginfo_t info;
        sigemptyset(&signals);
        sigaddset(&signals, question.number);
        question.is_seen =
            sigtimedwait(&signals, &info, &(struct timespec){0, LATE_SIGNAL_NS}) > 0 &&
            info.si_pid == question.sender;
        send(STDIN_FILENO, &question, sizeof question, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

void sentinel_start(struct sentinel *sentinel) {
    int links[2];
    *sentinel = (struct sentinel){0};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, links) != 0)
        return;
    long pid = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL); // a fork without SIGCHLD
    if (pid == 0)
        answer_questions(links[1]);
    close(links[1]);
    if (pid > 0)
        *sentinel = (struct sentinel){(pid_t)pid, links[0]};
    else
        close(links[0]);
}

bool sentinel_has(const struct sentinel *sentinel, const struct signalfd_siginfo *signal) {
    struct question question = {(int)signal->ssi_signo, (pid_t)signal->ssi_pid, false}, answer;
    if (!sentinel->pid)
        return false;
    kill(sentinel->pid, SIGCONT); // the group may have been stopped, and only the others continued
    while (recv(sentinel->link, &answer, sizeof answer, MSG_DONTWAIT) > 0) {
    }
    return send(sentinel->link, &question, sizeof question, MSG_NOSIGNAL) > 0 &&
           poll(&(struct pollfd){sentinel->link, POLLIN, 0}, 1, ANSWER_TIMEOUT_MS) > 0 &&
           recv(sentinel->link, &answer, sizeof answer, 0) > 0 && answer.is_seen;
}

void sentinel_stop(struct sentinel *sentinel) {
    if (!sentinel->pid)
        return;
    kill(sentinel->pid, SIGKILL);
    waitpid(sentinel->pid, NULL, __WALL);
    close(sentinel->link);
    sentinel->pid = 0;
}
