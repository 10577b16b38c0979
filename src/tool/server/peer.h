// Who is at the other end of a TCP connection within this machine.
#pragma once

#include "os_sockets.h"

#include <stdbool.h>

// Whether the socket that connects `client` to `server` is this user's, or root's.
bool peer_is_own_user(struct sockaddr_in client, struct sockaddr_in server);
