// No hook on Windows reports a Unix socket.
#include "record/unix_peer.h"

uint64_t unix_peer_of(uint64_t inode) {
    (void)inode;
    return UNIX_SOCKET_IS_GONE;
}
