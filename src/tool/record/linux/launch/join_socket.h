// Hands the shared memory to programs that know the key. See os/linux/invitation.h.
#pragma once

#include "base/array.h"
#include "os/linux/invitation.h"
#include "record/drain/shared.h"

#include <poll.h>

enum { JOIN_SOCKET_MOST_CALLERS = 64, JOIN_SOCKET_MOST_POLLED = 1 + JOIN_SOCKET_MOST_CALLERS };

struct join_socket {
    uint64_t invitation[INVITATION_FIELDS];
    int listener;
    int callers[JOIN_SOCKET_MOST_CALLERS]; // who have not shown the key yet, oldest first
    size_t caller_count;
};

bool join_socket_open(struct join_socket *join_socket, const struct shared *shared,
                      struct error *error);
// The entry for the program's environment, to be freed.
char *join_socket_invitation(const struct join_socket *join_socket);
// Fills in what to wait for, and returns how many.
size_t join_socket_list_polled(const struct join_socket *join_socket, struct pollfd *polled);
// Never blocks.
void join_socket_answer(struct join_socket *join_socket);
void join_socket_close(struct join_socket *join_socket);
