// What the recorder's main thread hears of: children, signals and the join socket.
#include "record/linux/launch/signals.h"
#include "record/linux/tracee_state.h"
#include "record/tasks/deferred_events.h"
#include "record/tracee.h"

#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SIGNAL_BASE = 128 };

static bool has_only_inherited_children(const struct tracee *tracee) {
    struct tids children = tracee->inherited.count ? procfs_own_children() : (struct tids){0};
    size_t others = children.count;
    ARRAY_EACH (child, &children) {
        others -= *child == (uint32_t)tracee->sentinel.pid;
        ARRAY_EACH (inherited, &tracee->inherited)
            others -= *child == *inherited;
    }
    bool is_so = children.count && !others;
    ARRAY_FREE(&children);
    return is_so;
}

// The recorder is a subreaper, so orphans become its children, and none left means none at all.
// All end with SIGCHLD, so the sentinel is not among them. Nor are the threads that a scan for
// leaks traces, except that a child's first one shows its stop.
static void reap(struct session *session) {
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0;) {
        if (WIFSTOPPED(status))
            continue;
        int64_t now_ns = clock_now_ns(&session->clock);
        deferred_event_add(session->tasks, &(struct deferred_event){.kind = DEFERRED_EVENT_ENDED,
                                                                    .time_ns = now_ns,
                                                                    .about = (uint32_t)pid,
                                                                    .detail = (uint32_t)status});
        if (pid == session->tracee->child.pid && !session->first_has_ended) {
            session->first_has_ended = true;
            session->result->was_killed = WIFSIGNALED(status);
            session->result->exit_status =
                WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
            session->first_ended_ns = now_ns;
        }
    }
    if (!session->attached_command)
        session->has_survivors = pid == 0 && !has_only_inherited_children(session->tracee);
    wire_ring_doorbell(session->shared.memory);
}

static void pass_on(struct session *session, const struct signalfd_siginfo *signal) {
    pid_t program = session->first_has_ended ? 0 : session->tracee->child.pid;
    bool was_for_group = sentinel_has(&session->tracee->sentinel, signal);
    session->tracee->group_was_interrupted |= signal->ssi_signo == SIGINT && was_for_group;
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

void tracee_wait(struct session *session, uint32_t timeout_ms) {
    struct tracee *tracee = session->tracee;
    struct pollfd polled[2 + JOIN_SOCKET_MOST_POLLED] = {{.fd = tracee->signals, .events = POLLIN},
                                                         {.fd = tracee->awaited, .events = POLLIN}};
    poll(polled, 2 + join_socket_list_polled(&tracee->join_socket, polled + 2), (int)timeout_ms);
    if (polled[1].revents)
        attaching_look_after(session);
    join_socket_answer(&tracee->join_socket);
    for (struct signalfd_siginfo signal; read(tracee->signals, &signal, sizeof signal) > 0;)
        take_signal(session, &signal);
}
