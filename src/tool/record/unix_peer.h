// Which Unix socket is connected to which. A process cannot ask that without opening a descriptor.
#pragma once

#include <stdint.h>

#define UNIX_SOCKET_IS_GONE UINT64_MAX

// The peer's inode; 0 if it has none yet; or UNIX_SOCKET_IS_GONE, also if the system does not say.
uint64_t unix_peer_of(uint64_t inode);
