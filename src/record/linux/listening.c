// What the recorder's main thread hears of: children, signals and the door.
#include "record/linux/launch/signals.h"
#include "record/linux/subject_state.h"
#include "record/subject.h"
#include "record/tasks/hearsay.h"

#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SIGNAL_BASE = 128 };

static bool has_only_inherited_children(const struct subject *subject) {
    struct tids children = subject->inherited.count ? procfs_own_children() : (struct tids){0};
    size_t others = children.count;
    ARRAY_EACH (child, &children) {
        others -= *child == (uint32_t)subject->witness.pid;
        ARRAY_EACH (inherited, &subject->inherited)
            others -= *child == *inherited;
    }
    bool is_so = children.count && !others;
    ARRAY_FREE(&children);
    return is_so;
}

// The recorder is a subreaper, so orphans become its children, and none left means none at all.
// All end with SIGCHLD, so the witness is not among them. Nor are the threads that a scan for leaks
// traces, except that a child's first one shows its stop.
static void reap(struct session *session) {
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0;) {
        if (WIFSTOPPED(status))
            continue;
        int64_t now_ns = clock_now_ns(&session->clock);
        hearsay_add(session->tasks, &(struct hearsay){.kind = HEARSAY_ENDED,
                                                      .time_ns = now_ns,
                                                      .subject = (uint32_t)pid,
                                                      .detail = (uint32_t)status});
        if (pid == session->subject->child.pid && !session->first_has_ended) {
            session->first_has_ended = true;
            session->result->was_killed = WIFSIGNALED(status);
            session->result->exit_status =
                WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
            session->first_ended_ns = now_ns;
        }
    }
    if (!session->attached_command)
        session->has_survivors = pid == 0 && !has_only_inherited_children(session->subject);
    wire_ring_doorbell(session->shared.memory);
}

static void pass_on(struct session *session, const struct signalfd_siginfo *signal) {
    pid_t program = session->first_has_ended ? 0 : session->subject->child.pid;
    bool was_for_group = witness_has(&session->subject->witness, signal);
    session->subject->group_was_interrupted |= signal->ssi_signo == SIGINT && was_for_group;
    session->is_asked_to_end |= signal_asks_to_end(signal);
    if (signal->ssi_signo == SIGUSR1 && session->flight)
        flight_save_for_user(session->flight, clock_now_ns(&session->clock));
    else if (program && signal_needs_forwarding(signal, was_for_group, program))
        kill(program, (int)signal->ssi_signo);
}

static void take_signal(struct session *session, const struct signalfd_siginfo *signal) {
    const struct session_observer *observer = &session->options->observer;
    if (signal->ssi_signo == SIGCHLD) {
        reap(session);
    } else if (signal->ssi_signo == SIGTSTP) {
        observer->progress(observer->context, NULL);
        signals_suspend();
    } else {
        pass_on(session, signal);
    }
}

void subject_wait(struct session *session, uint32_t timeout_ms) {
    struct subject *subject = session->subject;
    struct pollfd polled[2 + DOOR_MOST_POLLED] = {{.fd = subject->signals, .events = POLLIN},
                                                  {.fd = subject->awaited, .events = POLLIN}};
    poll(polled, 2 + door_list_polled(&subject->door, polled + 2), (int)timeout_ms);
    if (polled[1].revents)
        attaching_look_after(session);
    door_answer(&subject->door);
    for (struct signalfd_siginfo signal; read(subject->signals, &signal, sizeof signal) > 0;)
        take_signal(session, &signal);
}
