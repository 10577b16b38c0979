#include "record/linux/launch/door.h"

#include "base/bytes.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool door_open(struct door *door, const struct shared *shared, struct error *error) {
    *door = (struct door){.listener = -1};
    uint64_t *invitation = door->invitation;
    struct stat status;
    if (getrandom(invitation, sizeof door->invitation, 0) != sizeof door->invitation ||
        fstat((int)shared->handle, &status) != 0)
        return error_set_errno(error, "cannot make a key for the recording");
    invitation[INVITATION_PID] = (uint64_t)getpid();
    invitation[INVITATION_DESCRIPTOR] = (uint64_t)shared->handle;
    invitation[INVITATION_INODE] = status.st_ino;
    invitation[INVITATION_PASSWORD] = shared->settings.password;
    struct sockaddr_un address;
    socklen_t length = invitation_address(invitation, &address);
    door->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (door->listener < 0 || bind(door->listener, (struct sockaddr *)&address, length) != 0 ||
        listen(door->listener, SOMAXCONN) != 0)
        return error_set_errno(error, "cannot open the recording's socket");
    return true;
}

char *door_invitation(const struct door *door) {
    struct bytes entry = {0};
    bytes_put(&entry, INVITATION_VARIABLE "=", sizeof INVITATION_VARIABLE);
    for (int field = 0; field < INVITATION_FIELDS; field++) {
        char digits[16];
        bytes_put(&entry, digits,
                  (size_t)(put_digits(digits, door->invitation[field], 16) - digits));
        bytes_put(&entry, ":", 1);
    }
    bytes_put_string(&entry, "");
    return (char *)entry.items;
}

size_t door_list_polled(const struct door *door, struct pollfd *polled) {
    polled[0] = (struct pollfd){.fd = door->listener, .events = POLLIN};
    for (size_t i = 0; i < door->caller_count; i++)
        polled[1 + i] = (struct pollfd){.fd = door->callers[i], .events = POLLIN};
    return 1 + door->caller_count;
}

static void send_memory(const struct door *door, int caller) {
    struct ucred peer;
    if (getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return;
    struct invitation_answer answer;
    invitation_answer_init(&answer);
    answer.outer_pid = (uint32_t)peer.pid;
    struct cmsghdr *attached = (struct cmsghdr *)answer.control;
    *attached = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(attached), &(int){(int)door->invitation[INVITATION_DESCRIPTOR]}, sizeof(int));
    sendmsg(caller, &answer.message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

// False if the caller has yet to speak.
static bool deal_with(const struct door *door, int caller) {
    uint64_t key = 0;
    ssize_t length = recv(caller, &key, sizeof key, MSG_DONTWAIT);
    if (length < 0 && errno == EAGAIN)
        return false;
    if (length == sizeof key && key == door->invitation[INVITATION_KEY])
        send_memory(door, caller);
    close(caller);
    return true;
}

static void keep_waiting(struct door *door, int caller) {
    // Strangers that say nothing must not use up the recorder's descriptors.
    if (door->caller_count == DOOR_MOST_CALLERS) {
        close(door->callers[0]);
        memmove(door->callers, door->callers + 1, --door->caller_count * sizeof caller);
    }
    door->callers[door->caller_count++] = caller;
}

void door_answer(struct door *door) {
    size_t kept = 0;
    for (size_t i = 0; i < door->caller_count; i++)
        if (!deal_with(door, door->callers[i]))
            door->callers[kept++] = door->callers[i];
    door->caller_count = kept;
    int caller = accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);
    if (caller >= 0 && !deal_with(door, caller))
        keep_waiting(door, caller);
}

void door_close(struct door *door) {
    while (door->caller_count)
        close(door->callers[--door->caller_count]);
    if (door->listener >= 0)
        close(door->listener);
    door->listener = -1;
}
