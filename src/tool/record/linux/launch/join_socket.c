#include "record/linux/launch/join_socket.h"

#include "base/bytes.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool join_socket_open(struct join_socket *join_socket, const struct shared *shared,
                      struct error *error) {
    *join_socket = (struct join_socket){.listener = -1};
    uint64_t *invitation = join_socket->invitation;
    struct stat status;
    if (getrandom(invitation, sizeof join_socket->invitation, 0) !=
            sizeof join_socket->invitation ||
        fstat((int)shared->handle, &status) != 0)
        return error_set_errno(error, "cannot make a key for the recording");
    invitation[INVITATION_PID] = (uint64_t)getpid();
    invitation[INVITATION_DESCRIPTOR] = (uint64_t)shared->handle;
    invitation[INVITATION_INODE] = status.st_ino;
    invitation[INVITATION_PASSWORD] = shared->settings.password;
    struct sockaddr_un address;
    socklen_t length = invitation_address(invitation, &address);
    join_socket->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (join_socket->listener < 0 ||
        bind(join_socket->listener, (struct sockaddr *)&address, length) != 0 ||
        listen(join_socket->listener, SOMAXCONN) != 0)
        return error_set_errno(error, "cannot open the recording's socket");
    return true;
}

char *join_socket_invitation(const struct join_socket *join_socket) {
    struct bytes entry = {0};
    bytes_put(&entry, INVITATION_VARIABLE "=", sizeof INVITATION_VARIABLE);
    for (int field = 0; field < INVITATION_FIELDS; field++) {
        char digits[16];
        bytes_put(&entry, digits,
                  (size_t)(put_digits(digits, join_socket->invitation[field], 16) - digits));
        bytes_put(&entry, ":", 1);
    }
    bytes_put_string(&entry, "");
    return (char *)entry.items;
}

size_t join_socket_list_polled(const struct join_socket *join_socket, struct pollfd *polled) {
    polled[0] = (struct pollfd){.fd = join_socket->listener, .events = POLLIN};
    for (size_t i = 0; i < join_socket->caller_count; i++)
        polled[1 + i] = (struct pollfd){.fd = join_socket->callers[i], .events = POLLIN};
    return 1 + join_socket->caller_count;
}

static void send_memory(const struct join_socket *join_socket, int caller) {
    struct ucred peer;
    if (getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return;
    struct invitation_answer answer;
    invitation_answer_init(&answer);
    answer.outer_pid = (uint32_t)peer.pid;
    struct cmsghdr *attached = (struct cmsghdr *)answer.control;
    *attached = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(attached), &(int){(int)join_socket->invitation[INVITATION_DESCRIPTOR]},
           sizeof(int));
    sendmsg(caller, &answer.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

// False if the caller has yet to speak.
static bool deal_with(const struct join_socket *join_socket, int caller) {
    uint64_t key = 0;
    ssize_t length = recv(caller, &key, sizeof key, MSG_DONTWAIT);
    if (length < 0 && errno == EAGAIN)
        return false;
    if (length == sizeof key && key == join_socket->invitation[INVITATION_KEY])
        send_memory(join_socket, caller);
    close(caller);
    return true;
}

static void keep_waiting(struct join_socket *join_socket, int caller) {
    // Strangers that say nothing must not use up the recorder's descriptors.
    if (join_socket->caller_count == JOIN_SOCKET_MOST_CALLERS) {
        close(join_socket->callers[0]);
        memmove(join_socket->callers, join_socket->callers + 1,
                --join_socket->caller_count * sizeof caller);
    }
    join_socket->callers[join_socket->caller_count++] = caller;
}

void join_socket_answer(struct join_socket *join_socket) {
    size_t kept = 0;
    for (size_t i = 0; i < join_socket->caller_count; i++)
        if (!deal_with(join_socket, join_socket->callers[i]))
            join_socket->callers[kept++] = join_socket->callers[i];
    join_socket->caller_count = kept;
    int caller = accept4(join_socket->listener, NULL, NULL, SOCK_CLOEXEC);
    if (caller >= 0 && !deal_with(join_socket, caller))
        keep_waiting(join_socket, caller);
}

void join_socket_close(struct join_socket *join_socket) {
    while (join_socket->caller_count)
        close(join_socket->callers[--join_socket->caller_count]);
    if (join_socket->listener >= 0)
        close(join_socket->listener);
    join_socket->listener = -1;
}
