// Names a socket, and gives its two directions ids that the process at its other end arrives at
// too.
#pragma once

#include "hooks/linux/waits/descriptors.h"

struct socket_facts {
    union wire_subject input, output;
    union wire_subject listener; // that has accepted it, or will
    bool is_settled;             // it has its addresses, so that the facts will not change
};

struct socket_facts socket_facts_of(int descriptor, uint64_t inode, const struct origin *origin,
                                    char *name, size_t room);
// The channel to which a datagram with that address goes.
union wire_subject datagram_channel(const struct sockaddr *given, socklen_t bytes);

__attribute__((format(printf, 3, 4))) void print_to(char *text, size_t room, const char *format,
                                                    ...);
