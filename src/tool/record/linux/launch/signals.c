#include "record/linux/launch/signals.h"

#include "base/array.h"

#include <unistd.h>

int signals_take_over(struct inheritance *inheritance, struct error *error) {
    static const int taken[] = {SIGCHLD, SIGINT,   SIGTERM, SIGHUP,    SIGQUIT, SIGUSR1, SIGUSR2,
                                SIGTSTP, SIGWINCH, SIGALRM, SIGVTALRM, SIGPROF, SIGPWR,  SIGIO};
    // With these blocked, a write fails or goes through instead of ending or stopping the recorder.
    static const int only_blocked[] = {SIGPIPE, SIGXFSZ, SIGTTOU};
    sigset_t read, blocked;
    sigemptyset(&read);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&read, taken[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&read, number);
    blocked = read;
    for (size_t i = 0; i < COUNT_OF(only_blocked); i++)
        sigaddset(&blocked, only_blocked[i]);
    sigprocmask(SIG_BLOCK, &blocked, &inheritance->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance->on_child);
    int descriptor = signalfd(-1, &read, SFD_CLOEXEC | SFD_NONBLOCK);
    if (descriptor < 0)
        error_set_errno(error, "cannot receive signals");
    return descriptor;
}

bool signal_asks_to_end(const struct signalfd_siginfo *signal) {
    int number = (int)signal->ssi_signo;
    struct sigaction action;
    sigaction(number, NULL, &action);
    // Under nohup a hangup means nothing.
    return number == SIGINT || number == SIGTERM || number == SIGQUIT ||
           (number == SIGHUP && action.sa_handler != SIG_IGN);
}

bool signal_needs_forwarding(const struct signalfd_siginfo *signal, bool was_for_group,
                             pid_t program) {
    // A terminal signals its whole foreground group, except that a hangup goes to the leader alone.
    if (signal->ssi_code == SI_KERNEL)
        was_for_group = signal->ssi_signo != SIGHUP || getsid(0) != getpid();
    return (pid_t)signal->ssi_pid != program && !(was_for_group && getpgid(program) == getpgrp());
}

void signals_suspend(void) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}
