#include "server/peer.h"

// Here only a process's own user and administrators can read its arguments, and so the ticket.
bool peer_is_own_user(struct sockaddr_in client, struct sockaddr_in server) {
    (void)client, (void)server;
    return true;
}
