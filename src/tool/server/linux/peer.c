#include "server/peer.h"

#include "base/linux/owner.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The state matters: the table shows a socket that its process has closed as root's.
bool peer_is_own_user(struct sockaddr_in client, struct sockaddr_in server) {
    FILE *table = fopen("/proc/net/tcp", "re");
    if (!table)
        return false;
    char wanted[64], line[256], user[16];
    snprintf(wanted, sizeof wanted, ": %08X:%04X %08X:%04X %02X ", client.sin_addr.s_addr,
             ntohs(client.sin_port), server.sin_addr.s_addr, ntohs(server.sin_port),
             TCP_ESTABLISHED);
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, table)) {
        const char *match = strstr(line, wanted);
        is_found = match && sscanf(match + strlen(wanted), "%*s %*s %*s %15s", user) == 1;
    }
    fclose(table);
    if (!is_found)
        return false;
    uid_t id = (uid_t)strtoul(user, NULL, 10);
    return id == 0 || id == owner_of_files().user;
}
