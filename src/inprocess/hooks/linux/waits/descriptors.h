// What each descriptor leads to. That is asked of the kernel at its first use, and kept until it is
// closed. Everything here keeps errno.
#pragma once

#include "hooks/linux/waits/blocking.h"

#include <sys/socket.h>

struct description {
    union wire_subject input, output; // the channels from which it reads and to which it writes
    uint64_t name;
};

// That of `operation` on the descriptor. Its kind is WIRE_ON_NOTHING if that cannot be told.
struct subject descriptor_subject(int descriptor, enum wire_operation operation);
// Call it first: the other end may be waiting for this.
void descriptor_closing(int descriptor);
void descriptors_forget(unsigned first, unsigned last);

// For what can be learnt only as a descriptor is made.
struct origin {
    const struct sockaddr *peer; // of a connection that may still be under way, or NULL
    socklen_t peer_bytes;
    bool was_accepted;
    int partner_plus_1; // of a socketpair()
};
// Returns the channel on which the peer accepts connections, if it may be on this machine.
struct subject descriptor_made(int descriptor, struct origin origin);

// The program has set a filter of system calls, so from now on weft makes none for this.
void descriptors_stop_asking(void);

void descriptor_watched(int poller, int descriptor, uint64_t data);
// The one that epoll reports with that data, or -1.
int descriptor_of_event(int poller, uint64_t data);

// Past the hook of syscall().
long own_system_call(long number, word a, word b, word c, word d, word e);
