// The other side of --host. It outlives the connection, and then reads the program's output away,
// so that a drop gives the program no SIGPIPE.
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "cli/linux/remote/frames.h"
#include "cli/remote.h"
#include "os/os.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PENDING_BYTES = 256 << 10, LOOK_MS = 20 };
// The first four come from the recorder.
enum { OUTPUT, ERRORS, TRACE, STARTED, INPUT, PIPES };

struct relay {
    pid_t recorder;
    int pipes[PIPES];
    struct bytes from_link, to_link, to_program;
    bool is_connected, is_attached, has_ended;
    int status;
    uint64_t heard_ns;
};

typedef int recorder(int argc, char **argv, const struct relay_link *link);

static _Noreturn void become_recorder(recorder *record, char **argv, int argc, int ends[PIPES][2]) {
    setpgid(0, 0);
    dup2(ends[INPUT][0], STDIN_FILENO);
    dup2(ends[OUTPUT][1], STDOUT_FILENO);
    dup2(ends[ERRORS][1], STDERR_FILENO);
    for (int i = 0; i < PIPES; i++) {
        close(ends[i][0]);
        if (i != TRACE && i != STARTED)
            close(ends[i][1]);
    }
    char output[32];
    snprintf(output, sizeof output, "/dev/fd/%d", ends[TRACE][1]);
    exit(record(argc, argv, &(struct relay_link){output, ends[STARTED][1]}));
}

static bool start_recorder(struct relay *relay, recorder *record, struct link_frame frame) {
    int ends[PIPES][2];
    for (int i = 0; i < PIPES; i++)
        if (pipe2(ends[i], O_CLOEXEC) != 0)
            return false;
    if ((relay->recorder = fork()) == 0) {
        ARRAY(char *) words = {0};
        for (const uint8_t *word = frame.bytes; word < frame.bytes + frame.size;
             word += strlen((const char *)word) + 1)
            ARRAY_PUSH(&words, (char *)word);
        ARRAY_PUSH(&words, NULL);
        become_recorder(record, words.items, (int)words.count - 1, ends);
    }
    for (int i = 0; i < PIPES; i++) {
        close(ends[i][i != INPUT]);
        fcntl(relay->pipes[i] = ends[i][i == INPUT], F_SETFL, O_NONBLOCK);
    }
    return relay->recorder > 0;
}

// A recorder that started the program lets it run on. One that is attached lets go of it.
static void lose_connection(struct relay *relay) {
    relay->is_connected = false;
    relay->to_link.count = relay->to_program.count = 0;
    close_if_open(&relay->pipes[TRACE]);
    close_if_open(&relay->pipes[INPUT]);
    if (relay->is_attached && !relay->has_ended)
        kill(relay->recorder, SIGTERM);
}

static void take_frames(struct relay *relay) {
    size_t at = 0;
    for (struct link_frame frame; frame_next(&relay->from_link, &at, &frame);) {
        if (frame.kind == FRAME_INPUT && relay->pipes[INPUT] >= 0)
            bytes_put(&relay->to_program, frame.bytes, frame.size);
        if (frame.kind == FRAME_INPUT && !frame.size)
            close_if_open(&relay->pipes[INPUT]);
        if (frame.kind == FRAME_CLOSED && frame.size)
            close_if_open(&relay->pipes[*frame.bytes == FRAME_OUTPUT ? OUTPUT : ERRORS]);
        int number =
            frame.kind == FRAME_SIGNAL && frame.size && !relay->has_ended ? *frame.bytes : 0;
        if (number) // as a terminal would send them
            kill(number == SIGINT || number == SIGQUIT ? -relay->recorder : relay->recorder,
                 number);
    }
    ARRAY_REMOVE_FIRST(&relay->from_link, at);
}

// False if there was nothing.
static bool forward(struct relay *relay, int pipe) {
    static const enum frame_kind kinds[] = {FRAME_OUTPUT, FRAME_ERRORS, FRAME_TRACE, FRAME_STARTED};
    struct bytes part = {0};
    if (!read_some(relay->pipes[pipe], &part))
        close_if_open(&relay->pipes[pipe]);
    size_t size = part.count;
    relay->is_attached |= pipe == STARTED && size && *part.items == RELAY_ATTACHED;
    if (pipe == STARTED && !relay->is_connected)
        lose_connection(relay);
    if (size && relay->is_connected)
        frame_put(&relay->to_link, kinds[pipe], part.items, size);
    ARRAY_FREE(&part);
    return size;
}

// Returns whether anything came from the recorder, or could not be taken yet.
static bool exchange(struct relay *relay, int timeout_ms) {
    bool has_room = relay->to_link.count < MOST_PENDING_BYTES, is_busy = !has_room;
    struct pollfd polled[PIPES + 2] = {
        [INPUT] = {relay->to_program.count ? relay->pipes[INPUT] : -1, POLLOUT, 0},
        {relay->is_connected ? STDIN_FILENO : -1, POLLIN, 0},
        {relay->to_link.count ? STDOUT_FILENO : -1, POLLOUT, 0}};
    for (int i = 0; i < INPUT; i++)
        polled[i] = (struct pollfd){has_room ? relay->pipes[i] : -1, POLLIN, 0};
    poll(polled, COUNT_OF(polled), timeout_ms);
    for (int i = 0; i < INPUT; i++)
        is_busy |= polled[i].revents && forward(relay, i);
    if (polled[INPUT].revents && !write_some(relay->pipes[INPUT], &relay->to_program))
        relay->to_program.count = 0, close_if_open(&relay->pipes[INPUT]);
    else if (polled[INPUT].revents && !relay->to_program.count)
        frame_put(&relay->to_link, FRAME_TAKEN, NULL, 0);
    if (polled[PIPES].revents)
        relay->heard_ns = os_clock_ns();
    if (relay->is_connected &&
        ((polled[PIPES].revents && !read_some(STDIN_FILENO, &relay->from_link)) ||
         (polled[PIPES + 1].revents && !write_some(STDOUT_FILENO, &relay->to_link)) ||
         os_clock_ns() - relay->heard_ns > (uint64_t)SILENCE_MS * NS_PER_MS))
        lose_connection(relay);
    take_frames(relay);
    return is_busy;
}

// A process that the program left may hold the pipes for good, so the recorder's end decides.
static void serve(struct relay *relay) {
    while (!relay->has_ended) {
        exchange(relay, relay->pipes[STARTED] >= 0 ? PULSE_MS : LOOK_MS);
        relay->has_ended = waitpid(relay->recorder, &relay->status, WNOHANG) != 0;
    }
    for (uint64_t end_ns = os_clock_ns(); relay->is_connected;)
        if (!exchange(relay, relay->to_link.count ? LOOK_MS : 0) ||
            (relay->pipes[TRACE] < 0 && os_clock_ns() > end_ns + 10 * NS_PER_S))
            break;
    uint8_t status =
        WIFSIGNALED(relay->status) ? 128 + WTERMSIG(relay->status) : WEXITSTATUS(relay->status);
    struct bytes rest = relay->to_link;
    relay->to_link = (struct bytes){0};
    frame_put(&rest, FRAME_STATUS, &status, sizeof status);
    fcntl(STDOUT_FILENO, F_SETFL, 0);
    while (relay->is_connected && rest.count && write_some(STDOUT_FILENO, &rest))
        continue;
    ARRAY_FREE(&rest);
}

int relay_run(recorder *record) {
    struct relay relay = {.is_connected = true};
    struct link_frame frame;
    size_t at = 0;
    fputs(GREETING, stdout);
    fflush(stdout);
    while (!frame_next(&relay.from_link, &at, &frame) && relay.is_connected)
        relay.is_connected = read_some(STDIN_FILENO, &relay.from_link);
    bool is_asked = relay.is_connected && frame.kind == FRAME_ARGUMENTS && frame.size &&
                    !frame.bytes[frame.size - 1];
    if (!is_asked || !start_recorder(&relay, record, frame)) {
        text_say(is_asked ? "cannot start the recorder"
                          : RELAY_OPTION " is for weft record --host alone");
        ARRAY_FREE(&relay.from_link);
        return EXIT_WEFT_FAILED;
    }
    ARRAY_REMOVE_FIRST(&relay.from_link, at);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    relay.heard_ns = os_clock_ns();
    serve(&relay);
    lose_connection(&relay);
    ARRAY_FREE(&relay.from_link);
    ARRAY_FREE(&relay.to_link);
    ARRAY_FREE(&relay.to_program);
    if ((relay.pipes[OUTPUT] >= 0 || relay.pipes[ERRORS] >= 0) && fork() == 0) {
        for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
            close(i);
        while (relay.pipes[OUTPUT] >= 0 || relay.pipes[ERRORS] >= 0)
            exchange(&relay, -1);
    }
    return EXIT_SUCCESS;
}
