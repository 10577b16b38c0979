// This side of --host.
#include "base/command.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/linux/remote/frames.h"
#include "cli/remote.h"
#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int forwarded_signals[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2};

struct client {
    const struct record_request *request;
    pid_t ssh;
    int link, signals;
    int notices[2]; // to the sender: FRAME_TAKEN or a kind that is closed, and their end to stop it
    struct bytes in, out;
    FILE *file;
    struct output *output;
    bool has_started;
    int status; // -1 until it has come
};

// ssh leaves a signal alone that it finds ignored, so a Ctrl-C is for the program.
static _Noreturn void become_ssh(const struct record_request *request, int link) {
    for (size_t i = 0; i < COUNT_OF(forwarded_signals); i++)
        signal(forwarded_signals[i], SIG_IGN);
    dup2(link, STDIN_FILENO);
    dup2(link, STDOUT_FILENO);
    const char *weft = request->host_weft ? request->host_weft : "weft";
    bool is_at_home = strncmp(weft, "~/", 2) == 0;
    char *quoted = command_of_arguments(
        (char *[]){(char *)weft + (is_at_home ? 2 : 0), "record", RELAY_OPTION, NULL});
    execlp("ssh", "ssh", "-T", "--", request->host,
           string_format("exec %s%s", is_at_home ? "./" : "", quoted), NULL);
    text_say("cannot run ssh: %s", strerror(errno));
    _exit(EXIT_WEFT_FAILED);
}

static bool start_ssh(struct client *client, struct error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        pipe2(client->notices, O_CLOEXEC) != 0 || (client->ssh = fork()) < 0)
        return error_set_errno(error, "cannot run ssh");
    if (!client->ssh)
        become_ssh(client->request, ends[1]);
    close(ends[1]);
    client->link = ends[0];
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < COUNT_OF(forwarded_signals); i++)
        sigaddset(&taken, forwarded_signals[i]);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    client->signals = signalfd(-1, &taken, SFD_CLOEXEC);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return true;
}

// A shell's start-up files may print first. ssh may be asking for a password meanwhile.
static bool await_greeting(struct client *client, struct error *error) {
    for (struct pollfd polled[] = {{client->link, POLLIN, 0}, {client->signals, POLLIN, 0}};
         client->in.count < LARGEST_FRAME;) {
        poll(polled, COUNT_OF(polled), -1);
        if (polled[1].revents)
            return error_set(error, "stopped before the recording began");
        if (!read_some(client->link, &client->in))
            break;
        const uint8_t *found =
            memmem(client->in.items, client->in.count, GREETING, strlen(GREETING));
        if (found) {
            fwrite(client->in.items, 1, (size_t)(found - client->in.items), stderr);
            client->in.count = 0;
            return true;
        }
    }
    return error_set(
        error,
        "could not start weft on %s: ssh must reach it, and this release must be in its PATH or named with --host-weft",
        client->request->host);
}

// A job in the background would be stopped for reading its terminal.
static bool may_read_input(void) {
    return !isatty(STDIN_FILENO) || tcgetpgrp(STDIN_FILENO) == getpgrp();
}

// On a thread, so that the relay hears of us while our output is held up.
static void *send_frames(void *argument) {
    struct client *client = argument;
    struct bytes input = {0};
    for (bool wants_input = true;;) {
        while (client->out.count && write_some(client->link, &client->out))
            continue;
        struct pollfd polled[] = {{client->notices[0], POLLIN, 0},
                                  {client->signals, POLLIN, 0},
                                  {wants_input && may_read_input() ? STDIN_FILENO : -1, POLLIN, 0}};
        struct signalfd_siginfo signal;
        if (!poll(polled, COUNT_OF(polled), PULSE_MS))
            frame_put(&client->out, FRAME_PULSE, NULL, 0);
        uint8_t notice = 0;
        if (polled[0].revents && read(client->notices[0], &notice, 1) != 1)
            break;
        wants_input |= notice == FRAME_TAKEN;
        if (notice && notice != FRAME_TAKEN)
            frame_put(&client->out, FRAME_CLOSED, &notice, 1);
        if (polled[1].revents && read(client->signals, &signal, sizeof signal) == sizeof signal)
            frame_put(&client->out, FRAME_SIGNAL, &(uint8_t){(uint8_t)signal.ssi_signo}, 1);
        input.count = 0;
        if (polled[2].revents && (!read_some(STDIN_FILENO, &input) || input.count)) {
            frame_put(&client->out, FRAME_INPUT, input.items, input.count);
            wants_input = false;
        }
    }
    ARRAY_FREE(&input);
    return NULL;
}

// False if nobody takes it.
static bool write_all(int descriptor, struct link_frame frame) {
    for (ssize_t size = 0; frame.size; frame.bytes += size, frame.size -= (uint32_t)size) {
        poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        if ((size = write(descriptor, frame.bytes, frame.size)) < 0 && errno != EAGAIN)
            return false;
        size = size < 0 ? 0 : size;
    }
    return true;
}

static void notify(struct client *client, uint8_t kind) {
    write_all(client->notices[1], (struct link_frame){.bytes = &kind, .size = 1});
}

static bool take_frame(struct client *client, struct link_frame frame, struct live_view *view,
                       struct error *error) {
    if (frame.kind == FRAME_OUTPUT || frame.kind == FRAME_ERRORS) {
        if (!write_all(frame.kind == FRAME_OUTPUT ? STDOUT_FILENO : STDERR_FILENO, frame) &&
            errno == EPIPE)
            notify(client, (uint8_t)frame.kind);
    } else if (frame.kind == FRAME_TRACE) {
        if (fwrite(frame.bytes, 1, frame.size, client->file) != frame.size ||
            fflush(client->file) != 0)
            return error_set_errno(error, "cannot write %s", client->request->session.output);
    } else if (frame.kind == FRAME_STARTED) {
        if (!client->has_started)
            output_commit(client->output);
        client->has_started = true;
        live_view_release(view);
    } else if (frame.kind == FRAME_TAKEN) {
        notify(client, FRAME_TAKEN);
    } else if (frame.kind == FRAME_STATUS && frame.size) {
        client->status = *frame.bytes;
    } else {
        return error_set(error, "%s sent what makes no sense", client->request->host);
    }
    return true;
}

static bool receive(struct client *client, struct live_view *view, struct error *error) {
    while (client->status < 0 && read_some(client->link, &client->in)) {
        size_t at = 0;
        for (struct link_frame frame; frame_next(&client->in, &at, &frame);)
            if (!take_frame(client, frame, view, error))
                return false;
        ARRAY_REMOVE_FIRST(&client->in, at);
    }
    return client->status >= 0 ||
           error_set(error, "the connection to %s was lost%s", client->request->host,
                     client->has_started
                         ? ": the program runs on, and the trace has what had arrived"
                         : "");
}

static bool converse(struct client *client, char *const *words, struct live_view *view,
                     struct error *error) {
    struct bytes arguments = {0};
    for (; *words; words++)
        bytes_put_string(&arguments, *words);
    frame_put(&client->out, FRAME_ARGUMENTS, arguments.items, arguments.count);
    ARRAY_FREE(&arguments);
    pthread_t sender;
    if ((errno = pthread_create(&sender, NULL, send_frames, client)))
        return error_set_errno(error, "cannot start a thread");
    bool is_whole = receive(client, view, error);
    shutdown(client->link, SHUT_RDWR);
    close_if_open(&client->notices[1]);
    pthread_join(sender, NULL);
    return is_whole;
}

int remote_record(const struct record_request *request, char *const *words,
                  struct live_view *view) {
    struct client client = {.request = request, .status = -1};
    struct error error;
    bool is_whole = (client.output = output_open(request->session.output, &client.file, &error)) &&
                    start_ssh(&client, &error) && await_greeting(&client, &error) &&
                    converse(&client, words, view, &error);
    if (client.ssh > 0) {
        kill(client.ssh, is_whole ? 0 : SIGALRM); // on which it restores the terminal, and ends
        waitpid(client.ssh, NULL, 0);
    }
    if (client.output) {
        struct output_fate fate;
        struct error failure;
        fclose(client.file);
        if (!output_close(client.output, &fate, &failure) && is_whole)
            is_whole = error_set(&error, "%s", failure.message);
        if (fate.notice)
            text_say("%s", fate.notice);
        free(fate.notice);
        free(fate.path);
    }
    ARRAY_FREE(&client.in);
    ARRAY_FREE(&client.out);
    if (!is_whole)
        text_say("%s", error.message);
    if (client.has_started)
        live_view_linger(view);
    return is_whole ? client.status : EXIT_WEFT_FAILED;
}
