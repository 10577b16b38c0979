// The recorder's main thread while the program runs: children, signals and the door.
#include "base/numbers.h"
#include "record/linux/launch/signals.h"
#include "record/session_state.h"
#include "record/tasks/hearsay.h"

#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 250 };

struct supervisor {
    struct session *session;
    int64_t ticked_ns, first_ended_ns;
    bool is_asked_to_end, has_said_it_waits, has_said_write_failed;
};

// The recorder is a subreaper, so orphans become its children, and none left means none at all.
static void reap(struct supervisor *supervisor) {
    struct session *session = supervisor->session;
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        int64_t now_ns = clock_now_ns(&session->clock);
        hearsay_add(session->tasks, &(struct hearsay){.kind = HEARSAY_ENDED,
                                                      .time_ns = now_ns,
                                                      .subject = (uint32_t)pid,
                                                      .detail = (uint32_t)status});
        if (pid == session->child.pid && !session->first_has_ended) {
            session->first_has_ended = true;
            session->result->wait_status = status;
            supervisor->first_ended_ns = now_ns;
        }
    }
    session->has_survivors = pid == 0;
    wire_ring_doorbell(session->shared.memory);
}

static void take_signal(struct supervisor *supervisor, const struct signalfd_siginfo *signal) {
    struct session *session = supervisor->session;
    const struct session_observer *observer = &session->options->observer;
    if (signal->ssi_signo == SIGCHLD) {
        reap(supervisor);
    } else if (signal->ssi_signo == SIGTSTP) {
        observer->progress(observer->context, NULL);
        signals_suspend();
    } else if (signal->ssi_signo == SIGUSR1 && session->flight) {
        flight_save_for_user(session->flight, clock_now_ns(&session->clock));
    } else if (signal->ssi_signo != SIGWINCH) {
        supervisor->is_asked_to_end |= signal_asks_to_end(signal);
        if (session->child.pid && !session->first_has_ended &&
            signal_needs_forwarding(signal, session->child.pid))
            kill(session->child.pid, (int)signal->ssi_signo);
    }
}

static void tick(struct supervisor *supervisor) {
    struct session *session = supervisor->session;
    struct session_progress progress = session_progress(session);
    if (progress.elapsed_ns - supervisor->ticked_ns < TICK_MS * NS_PER_MS)
        return;
    supervisor->ticked_ns = progress.elapsed_ns;
    session_tell_of_saves(session);
    struct error error;
    if (!supervisor->has_said_write_failed && trace_writer_failed(session->writer, &error)) {
        session_notice(session, "%s; the program runs on unrecorded", error.message);
        supervisor->has_said_write_failed = true;
    }
    attaching_look_after(session);
    if (session->first_has_ended && session->child.pid && !supervisor->has_said_it_waits &&
        progress.elapsed_ns - supervisor->first_ended_ns >= TICK_MS * NS_PER_MS) {
        session_notice(session,
                       "%s has ended; recording the processes that it left until they "
                       "end too, or until Ctrl-C",
                       session->options->argv[0]);
        supervisor->has_said_it_waits = true;
    }
    session->options->observer.progress(session->options->observer.context, &progress);
}

static int64_t time_left_ns(const struct session *session) {
    int64_t duration_ns = session->options->duration_ns;
    return duration_ns ? duration_ns - (clock_now_ns(&session->clock) - session->attached_ns)
                       : INT64_MAX;
}

// After a signal, children that got it too have a moment to end within the recording.
static bool is_over(const struct supervisor *supervisor) {
    const struct session *session = supervisor->session;
    if (session->target.pid)
        return session->first_has_ended || supervisor->is_asked_to_end ||
               time_left_ns(session) <= 0;
    int64_t since_ns = clock_now_ns(&session->clock) - supervisor->first_ended_ns;
    return session->first_has_ended &&
           (!session->has_survivors || session->options->leaves_children ||
            (supervisor->is_asked_to_end && since_ns >= TICK_MS * NS_PER_MS));
}

void supervise(struct session *session) {
    struct supervisor supervisor = {.session = session};
    while (!is_over(&supervisor)) {
        tick(&supervisor);
        struct pollfd polled[2 + DOOR_MOST_POLLED] = {
            {.fd = session->signals, .events = POLLIN},
            {.fd = session->target.pid ? session->target.pidfd : -1, .events = POLLIN}};
        poll(polled, 2 + door_list_polled(&session->door, polled + 2),
             (int)min_i64(TICK_MS, max_i64(time_left_ns(session), 0) / NS_PER_MS + 1));
        session->first_has_ended |= polled[1].revents != 0;
        door_answer(&session->door);
        for (struct signalfd_siginfo signal; read(session->signals, &signal, sizeof signal) > 0;)
            take_signal(&supervisor, &signal);
    }
    attaching_look_after(session); // for the answers, if it was over before the first tick
}
