// How a program finds its recorder: one environment variable of hexadecimal fields.
//
// The first way is the recorder's descriptor under /proc, which needs no answer from the recorder
// and works across network namespaces. A program that has changed its user or its /proc takes the
// second: it sends the key to a socket, and gets the descriptor and its own outer pid back.
#pragma once

#include "os/digits.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define INVITATION_VARIABLE "WEFT_RECORDER"
// The libraries that the recorder adds to LD_PRELOAD have this in their paths.
#define INVITATION_LIBRARY "/$PLATFORM/libweft-"

enum invitation_field {
    INVITATION_PID,
    INVITATION_DESCRIPTOR,
    INVITATION_INODE,
    INVITATION_SOCKET,   // public, as the names of all sockets are
    INVITATION_KEY,      // proves the program to the recorder
    INVITATION_PASSWORD, // proves the recorder to the program
    INVITATION_FIELDS,
};

static inline socklen_t invitation_address(const uint64_t *invitation,
                                           struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX, .sun_path = "\0weft-"};
    char *end = put_digits(address->sun_path + 6, invitation[INVITATION_SOCKET], 16);
    return (socklen_t)(end - (char *)address);
}

// The recorder's answer: the outer pid, with one descriptor attached.
struct invitation_answer {
    uint32_t outer_pid;
    struct iovec data;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static inline void invitation_answer_init(struct invitation_answer *answer) {
    *answer = (struct invitation_answer){
        .data = {&answer->outer_pid, sizeof answer->outer_pid},
        .message = {.msg_iov = &answer->data,
                    .msg_iovlen = 1,
                    .msg_control = answer->control,
                    .msg_controllen = sizeof answer->control},
    };
}
